// Sums the leaves of a binary tree by fork and join. A node launches its two halves, and a third
// child that waits for their events and adds their sums. Nodes are numbered as in tree.cl.
//
// With NO_WAIT, Intel's CPU runtime now and then starts a join before its halves have ended.

static void sum_below(global uint* sums, uint node, uint depth) {
    if (depth == 0) {
        sums[node] = node;
        return;
    }
    clk_event_t halves[2];
    for (uint side = 0; side < 2; side++) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 0, NULL, &halves[side], ^{
            sum_below(sums, 2 * node + side, depth - 1);
        });
    }
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 2, halves, NULL, ^{
        sums[node] = sums[2 * node] + sums[2 * node + 1];
    });
    release_event(halves[0]);
    release_event(halves[1]);
}

kernel void forkjoin(global uint* sums, uint depth) {
    sum_below(sums, 1, depth);
}
