// A work-item for each member launches a child of that member's length, which finds the member in
// the set again. Its last work-item has a grandchild add 1 to the first element through a capture.
kernel void scale(global float* global* arrays, global const uint* lengths, float by) {
    size_t member = get_global_id(0);
    global float* captured = arrays[member];
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(lengths[member]), ^{
        arrays[member][get_global_id(0)] *= by;
        if (get_global_id(0) == 0)
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1),
                           ^{ captured[0] += 1; });
    });
}

// Counts each tile's elements up by one, and marks members that are not aligned.
kernel void count_up(global float* global* arrays, global const ulong* lengths,
                     global const uint2* tiles, uint tile_length) {
    uint2 tile = tiles[get_global_id(1)];
    global float* array = arrays[tile.x];
    size_t i = (size_t)tile.y * tile_length + get_global_id(0);
    if (i < lengths[tile.x]) array[i] += (ulong)array % sizeof(long16) ? NAN : 1;
}

kernel void negate(global float* array) { array[get_global_id(0)] *= -1; }
