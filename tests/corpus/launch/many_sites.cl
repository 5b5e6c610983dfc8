// Each item takes one of many launch sites, with captures and sizes of its own, or none. One child has
// long rows that are no multiple of anything.
//! global 64
//! arg sums = uint[8]
//! expect sums = 224 464 24 512 0 0 808 303
//! launches 5 * 8 + 1
#include "../check.h"

static void choose(global uint* sums, uint item) {
    ulong wide = (ulong)item << 40;
    uchar narrow = 2;
    switch (item % 8) {
        case 0: enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ atomic_add(sums, item); }); break;
        case 1: enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{ atomic_add(sums + 1, wide >> 40); }); break;
        case 2: enqueue_kernel(AT_ONCE, ndrange_1D(3), ^{ atomic_add(sums + 2, get_global_id(0)); }); break;
        case 3: enqueue_kernel(AT_ONCE, ndrange_1D(item + 1), ^{ atomic_add(sums + 3, narrow); }); break;
        case 4: enqueue_kernel(AT_ONCE, ndrange_1D(item / 64), ^{ atomic_inc(sums + 4); }); break;
        case 6: enqueue_kernel(AT_ONCE, ndrange_1D(101), ^{ atomic_inc(sums + 6); }); break;
        case 7:
            if (item != 7) break;
            enqueue_kernel(AT_ONCE, ndrange_2D(SIZES(101, 3)), ^{
                atomic_add(sums + 7, get_global_id(0) < 101 && get_global_id(1) < 3 ? 1 : 1000);
            });
    }
}

kernel void root(global uint* sums) { choose(sums, get_global_id(0)); }
