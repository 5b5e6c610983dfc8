// A child sees what its launcher wrote, even after the launch, and through const restrict pointers.
//! global 40
//! local 8
//! arg cells = uint[120]
//! checks 40 * (2*3 + 1)
//! launches 40 * 2
#include "../check.h"

static uint read_first(global const uint* restrict cells) { return cells[0]; }

kernel void root(global uint* checks, global uint* restrict cells) {
    uint id = get_global_id(0);
    global uint* mine = cells + 3 * id;
    mine[0] = read_first(mine) + id + 100;
    enqueue_kernel(AT_ONCE, ndrange_1D(3), ^{
        EXPECT(read_first(mine), id + 100);
        EXPECT(mine[1], id + 200);
        if (get_global_id(0) == 2) {
            enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ EXPECT(mine[2], 2 * id + 300); });
            mine[2] = mine[0] + mine[1];
        }
    });
    mine[1] = id + 200;
}
