// A few work-items each launch many square 2D children, whose sides are read on the device. Each
// item of a child adds one to its cell of a 256 x 256 array.

kernel void fanout(global uint* cells, global const uint* sides, uint children) {
    for (uint child = 0; child < children; child++) {
        size_t side = sides[get_global_id(0) * children + child];
        size_t range[2] = {side, side};
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(range), ^{
            atomic_add(&cells[get_global_id(1) * 256 + get_global_id(0)], 1u);
        });
    }
}
