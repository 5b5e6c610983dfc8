// Children that wait for their parent must all be pending at once, which the limit does not allow.
//! queue-limit 16000000
//! run-error memory
//! arg count = uint[1]
//! exclude native: the limit is on the fallback's queue
//! exclude oclgrind: too many launches for an interpreter
#include "../check.h"

kernel void root(global uint* count) {
    for (uint i = 0; i < 100000000; i++) enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ atomic_add(count, i); });
}
