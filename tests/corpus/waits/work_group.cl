// WAIT_WORK_GROUP children see their whole parent group's writes, for groups of 1 to 1024 items.
// Each parent has a whole group and one of a single item; the first and last of each group launch.
//! global 8
//! arg cells = uint[16400]
//! checks 2 * (2 + 7*3)
//! launches 2 * (8 + 2 + 7*3)
#include "../check.h"

static void write_and_launch(global uint* checks, global uint* cells) {
    uint id = get_local_id(0), size = get_local_size(0);
    global uint* group = cells + get_global_id(0) - id;
    if (id == 0 || id == size - 1) {
        enqueue_kernel(AFTER_GROUP, ndrange_1D(1), ^{
            uint total = 0;
            for (uint i = 0; i < size; i++) total += group[i];
            EXPECT(total, size * (size + 1) / 2);
        });
    }
    group[id] = id + 1;
}

kernel void root(global uint* checks, global uint* cells) {
    const uint sizes[] = {1, 2, 31, 64, 65, 300, 1000, 1024};
    uint size = sizes[get_global_id(0)];
    global uint* mine = cells + 2050 * get_global_id(0);
    enqueue_kernel(AT_ONCE, ndrange_1D(size + 1, size), ^{ write_and_launch(checks, mine); });
    enqueue_kernel(AT_ONCE, ndrange_1D(size + 1, size), ^{
        barrier(CLK_GLOBAL_MEM_FENCE);
        write_and_launch(checks, mine + 1025);
    });
}
