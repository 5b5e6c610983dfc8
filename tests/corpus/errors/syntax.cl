// clang's own diagnostics reach the user.
kernel void root(global int* output) {
    *output = undeclared_name; //! compile-error undeclared_name
}
