// A function that is declared and called, but defined nowhere.
int missing(int value);

kernel void root(global int* output) {
    *output = missing(*output); //! compile-error missing
}
