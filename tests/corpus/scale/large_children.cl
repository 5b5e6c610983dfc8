// Children so large that the host runs them, with offsets and sides that fill no whole groups.
//! arg sums = uint[4]
//! expect sums = 3006003 1001 3003 70000001
//! launches 2
//! exclude oclgrind: too many work-items for an interpreter
//! exclude native: the sizes are for the fallback's thresholds
#include "../check.h"

kernel void root(global uint* sums) {
    uint last = 70000001 + sums[0];
    enqueue_kernel(AT_ONCE, ndrange_3D(SIZES(5, 6, 7), SIZES(1001, 1001, 3), SIZES(7, 1, 1)), ^{
        atomic_inc(sums);
        if (get_global_id(0) == 5 + 1000 && get_global_id(2) == 7 + 2) atomic_inc(sums + 1);
        if (get_global_id(1) == 6) atomic_inc(sums + 2);
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(last), ^{
        if (get_global_id(0) + 1 >= last) sums[3] = get_global_id(0) + 1;
    });
}
