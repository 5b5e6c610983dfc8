// One item launches 5,000,000 children and ignores the return code.
//! arg hits = uint[1000]
//! expect hits = 5000x1000
//! launches 5000000
//! exclude native: outgrows a driver's queue
//! exclude oclgrind: too many launches for an interpreter
#include "../check.h"

kernel void root(global uint* hits) {
    for (uint i = 0; i < 5000000; i++) enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ atomic_inc(hits + i % 1000); });
}
