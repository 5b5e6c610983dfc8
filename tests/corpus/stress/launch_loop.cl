// Thousands of launches from single items' loops, under each flag, with private state kept throughout.
//! global 3
//! arg hits = uint[3000]
//! expect hits = 1x3000
//! checks 3
//! launches 3000
#include "../check.h"

kernel void root(global uint* checks, global uint* hits) {
    uint id = get_global_id(0), tally[4] = {0};
    for (uint i = 0; i < 1000; i++) {
        global uint* hit = hits + 1000 * id + i;
        if (id == 0) enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ atomic_inc(hit); });
        else if (id == 1) enqueue_kernel(AFTER_GROUP, ndrange_1D(1), ^{ atomic_inc(hit); });
        else enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ atomic_inc(hit); });
        tally[i % 4] += i;
    }
    EXPECT(tally[id], 124500 + 250 * id);
}
