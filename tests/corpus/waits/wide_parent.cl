// WAIT_KERNEL children of wide parents see every parent item's write, at the root and below it.
//! global 1500
//! local 50
//! arg cells = uint[1500]
//! arg grid = uint[4000]
//! checks 3*4 + 2*3 + 2
//! launches 3 + 1 + 2 + 2
#include "../check.h"

static uint sum(global const uint* cells, uint count) {
    uint total = 0;
    for (uint i = 0; i < count; i++) total += cells[i];
    return total;
}

kernel void root(global uint* checks, global uint* cells, global uint* grid) {
    uint id = get_global_id(0);
    if (id == 0 || id == 777 || id == 1499) {
        enqueue_kernel(AFTER_KERNEL, ndrange_1D(4), ^{ EXPECT(sum(cells, 1500), 1500 * 1501 / 2); });
    }
    cells[id] = id + 1;
    if (id != 1) return;
    enqueue_kernel(AT_ONCE, ndrange_2D(SIZES(80, 50)), ^{
        uint index = get_global_linear_id();
        if (index % 3999 == 0) {
            enqueue_kernel(AFTER_KERNEL, ndrange_1D(3), ^{
                EXPECT(sum(grid, 4000), 8000);
                if (get_global_id(0) == 0) enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ REACHED(); });
            });
        }
        grid[index] = 2;
    });
}
