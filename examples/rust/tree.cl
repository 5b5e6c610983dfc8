// tree.cl: every node of a binary tree launches its two children
void visit(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth > 0)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
                       ^{ visit(count, depth - 1); });
}

kernel void grow(global uint* count, uint depth) { visit(count, depth); }
