void visit(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
                       ^{ visit(count, depth - 1); });
}

kernel void grow(global uint* count, uint depth) { visit(count, depth); }

// Its child waits for an event that nothing completes.
kernel void stall(global uint* count, uint step) {
    clk_event_t never = create_user_event();
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &never, NULL,
                   ^{ *count += step; });
}
