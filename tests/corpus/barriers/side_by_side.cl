// Small groups that fill a worker together. They may share its barriers only if all reach the same.
//! checks 512 + 510 + 512 / 2
//! launches 3
#include "../check.h"

// The sum of this group's global ids.
static uint sum_of_ids(void) {
    uint first = get_global_id(0) - get_local_id(0), size = get_local_size(0);
    return first * size + size * (size - 1) / 2;
}

static void sum_in_groups(global uint* checks, uint items) {
    enqueue_kernel(AT_ONCE, ndrange_1D(items, 4), ^{
        EXPECT(work_group_reduce_add((uint)get_global_id(0)), sum_of_ids());
    });
}

kernel void root(global uint* checks) {
    sum_in_groups(checks, 512);
    sum_in_groups(checks, 510);
    enqueue_kernel(AT_ONCE, ndrange_1D(512, 4), ^{
        if (get_group_id(0) % 2) EXPECT(work_group_reduce_add((uint)get_global_id(0)), sum_of_ids());
    });
}
