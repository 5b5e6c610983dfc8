// The child would outlive the variable.
kernel void root(global int* output) {
    int own = 1;
    private int* pointer = &own;
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *output = *pointer; }); //! compile-error private
}
