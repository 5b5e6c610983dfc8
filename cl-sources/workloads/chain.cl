// A chain of dependent launches. In each link every work-item does one multiply-add on the value
// that the item at the other end of the range wrote in the link before.

static void chain_link(global uint* from, global uint* to, uint links) {
    size_t item = get_global_id(0);
    size_t items = get_global_size(0);
    to[item] = from[items - 1 - item] * 1664525u + 1013904223u;
    if (item == 0 && links > 1) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(items), ^{
            chain_link(to, from, links - 1);
        });
    }
}

kernel void chain(global uint* even, global uint* odd, uint links) {
    chain_link(even, odd, links);
}
