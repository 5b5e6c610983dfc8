// Recursion through enqueue: a function that launches itself, two that launch each other, and a
// kernel called from a block. The 12th Fibonacci number is 144, from 465 calls; 27 takes 111 Collatz steps.
//! arg results = uint[4]
//! arg depth = uint 0
//! expect results = 144 111 9232 31
//! launches 464 + 110 + 15
//! foreign
#include "../check.h"

static void fibonacci(global uint* sum, uint n) {
    if (n < 2) {
        atomic_add(sum, n);
        return;
    }
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ fibonacci(sum, n - 1); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ fibonacci(sum, n - 2); });
}

static void halve(global uint* record, uint n);

static void triple(global uint* record, uint n) {
    record[0]++;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ halve(record, 3 * n + 1); });
}

static void halve(global uint* record, uint n) {
    record[0]++;
    record[1] = max(record[1], n);
    uint next = n / 2;
    if (next == 1) return;
    if (next % 2) enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ triple(record, next); });
    else enqueue_kernel(AFTER_GROUP, ndrange_1D(1), ^{ halve(record, next); });
}

kernel void root(global uint* results, uint depth) {
    if (depth == 0) {
        fibonacci(results, 12);
        triple(results + 1, 27);
    }
    atomic_inc(results + 3);
    if (depth < 4) enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{ root(results, depth + 1); });
}
