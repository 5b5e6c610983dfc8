// Pipes are refused by name.
kernel void root(global int* out, read_only pipe int numbers) { read_pipe(numbers, out); } //! compile-error pipe
