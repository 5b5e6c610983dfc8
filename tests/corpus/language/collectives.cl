// Work-group collectives in the root and in 1D to 3D children, with partial groups and in loops.
//! global 6
//! local 3
//! checks 19 * (6 + 2 + 8 + 71) + 24 + 24
//! foreign
#include "../check.h"

static void collect(global uint* checks) {
    int id = get_local_id(0), size = get_local_size(0), last = size - 1;
    EXPECT(work_group_all(id < size) != 0, true);
    EXPECT(work_group_all(id != last) != 0, false);
    EXPECT(work_group_any(id == last) != 0, true);
    EXPECT(work_group_any(id < 0) != 0, false);
    EXPECT(work_group_broadcast((ulong)id << 33, last) >> 33, last);
    EXPECT(work_group_reduce_add(id + 1), size * (size + 1) / 2);
    EXPECT(work_group_reduce_min(-id), -last);
    EXPECT(work_group_reduce_max((uint)-id), size > 1 ? UINT_MAX : 0);
    EXPECT(work_group_reduce_add(0.5f) * 2, size);
    EXPECT(work_group_reduce_max(-(long)id - 5), -5);
    EXPECT(work_group_scan_inclusive_add(id), id * (id + 1) / 2);
    EXPECT(work_group_scan_inclusive_min(10.0f - id), 10 - id);
    EXPECT(work_group_scan_inclusive_max(id % 3), min(id, 2));
    EXPECT(work_group_scan_exclusive_add(1UL << 32) >> 32, id);
    EXPECT(work_group_scan_exclusive_min(-id), id ? 1 - id : INT_MAX);
    EXPECT(work_group_scan_exclusive_max((uint)id + 4), id ? id + 3 : 0);
    EXPECT_BITS(work_group_scan_exclusive_max((float)id), id ? id - 1.0f : -INFINITY);
    EXPECT(work_group_scan_exclusive_min((ulong)id + 1), id ? 1 : ULONG_MAX);
    int count = 0;
    while (work_group_any(count < id % 3)) count++;
    EXPECT(count, min(last, 2));
}

kernel void root(global uint* checks) {
    collect(checks);
    uint id = get_global_id(0);
    if (id < 3) {
        uint size = id == 0 ? 1 : id == 1 ? 7 : 70;
        enqueue_kernel(AT_ONCE, ndrange_1D(size + 1, size), ^{ collect(checks); });
    } else if (id == 3) {
        enqueue_kernel(AT_ONCE, ndrange_2D(SIZES(6, 4), SIZES(3, 2)), ^{
            EXPECT(work_group_broadcast((uint)get_local_linear_id(), 1, 1), 4);
        });
    } else if (id == 4) {
        enqueue_kernel(AT_ONCE, ndrange_3D(SIZES(2, 3, 4), SIZES(2, 3, 2)), ^{
            EXPECT(work_group_broadcast(work_group_scan_inclusive_add(1), 1, 0, 1), 8);
        });
    }
}
