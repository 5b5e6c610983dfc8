// A complete binary tree: every node stores one word, and every inner node launches its two
// children. The root is node 1, and the children of n are 2n and 2n + 1.

static void visit(global uint* nodes, uint node, uint depth) {
    nodes[node] = node;
    if (depth == 0) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{
        visit(nodes, 2 * node + (uint)get_global_id(0), depth - 1);
    });
}

kernel void tree(global uint* nodes, uint depth) {
    visit(nodes, 1, depth);
}
