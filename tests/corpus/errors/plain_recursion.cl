// OpenCL forbids a function that calls itself other than through a launch.
static int factorial(int n) {
    return n < 2 ? 1 : n * factorial(n - 1); //! compile-error recurs
}

kernel void root(global int* output) {
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *output = factorial(*output); });
}
