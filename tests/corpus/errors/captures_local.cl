// The child would outlive the group's memory, although the pointer's type is generic.
kernel void root(global int* output) {
    local int shared[4];
    int* pointer = shared + get_local_id(0);
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *output = *pointer; }); //! compile-error local
}
