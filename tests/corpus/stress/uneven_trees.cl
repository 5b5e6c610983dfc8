// Very uneven trees side by side: the 8 queens search (92 solutions, 2,056 partial boards), a comb
// whose teeth widen, and one wide child among single items.
//! arg counts = uint[4]
//! expect counts = 92 2056 1830 5049
#include "../check.h"

static void place(global uint* counts, uint columns, uint left, uint right) {
    enqueue_kernel(AT_ONCE, ndrange_1D(8), ^{
        uint queen = 1 << get_global_id(0);
        if (queen & (columns | left | right)) return;
        atomic_inc(counts + 1);
        if ((columns | queen) == 255) atomic_inc(counts);
        else place(counts, columns | queen, (left | queen) << 1, (right | queen) >> 1);
    });
}

static void comb(global uint* count, uint tooth) {
    enqueue_kernel(AT_ONCE, ndrange_1D(tooth), ^{ atomic_inc(count); });
    if (tooth < 60) enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ comb(count, tooth + 1); });
}

kernel void root(global uint* counts) {
    place(counts, 0, 0, 0);
    comb(counts + 2, 1);
    for (uint i = 0; i < 50; i++) {
        enqueue_kernel(AT_ONCE, ndrange_1D(i == 20 ? 5000 : 1), ^{ atomic_inc(counts + 3); });
    }
}
