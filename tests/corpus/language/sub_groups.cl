// Sub-group functions agree with each other, whatever size the sub-groups have.
//! checks 40 * 12
#include "../check.h"
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void root(global uint* checks) {
    enqueue_kernel(AT_ONCE, ndrange_1D(40, 20), ^{
        uint lane = get_sub_group_local_id(), size = get_sub_group_size();
        EXPECT(lane < size && size <= get_max_sub_group_size(), true);
        EXPECT(get_sub_group_id() < get_num_sub_groups(), true);
        EXPECT(get_enqueued_num_sub_groups(), get_num_sub_groups());
        EXPECT(work_group_reduce_add(lane == 0 ? 1 : 0), get_num_sub_groups());
        EXPECT(work_group_reduce_add(lane == 0 ? size : 0), 20);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        EXPECT(sub_group_all(lane < size) != 0, true);
        EXPECT(sub_group_any(lane == size) != 0, false);
        EXPECT(sub_group_broadcast(lane + 5, size - 1), size + 4);
        EXPECT(sub_group_reduce_add(lane + 1), size * (size + 1) / 2);
        EXPECT(sub_group_reduce_min(-(int)lane), 1 - (int)size);
        EXPECT(sub_group_scan_inclusive_max(lane), lane);
        EXPECT(sub_group_scan_exclusive_add(2.0f), 2 * lane);
    });
}
