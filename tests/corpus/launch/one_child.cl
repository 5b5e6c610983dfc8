// The smallest program that launches.
//! arg output = uint[4]
//! expect output = 7 8 9 10
//! launches 1

kernel void root(global uint* output) {
    uint first = 7;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), ^{
        output[get_global_id(0)] = first + get_global_id(0);
    });
}
