void visit(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
                       ^{ visit(count, depth - 1); });
}

kernel void grow(global uint* count, uint depth) { visit(count, depth); }

// Its launches are all pending at once, so a small queue must grow.
kernel void fan(global uint* count, uint children) {
    for (uint i = 0; i < children; i++)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                       ^{ atomic_inc(count); });
}

kernel void wide(global uint* count, uint items) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), ^{ *count = 0; });
}

kernel void add(global uint* count, uint term) { atomic_add(count, term); }

kernel void mark(global ulong* ids, ulong wanted) {
    if (get_global_id(0) == wanted) *ids = get_global_id(0);
}

kernel void members(global uint* global* arrays) { arrays[get_global_id(0)][0] += 1; }

kernel void tile(global uint* count, local uint* scratch) {
    scratch[get_local_linear_id()] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(count, scratch[0]);
}
