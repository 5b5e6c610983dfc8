// The sub-group queries of a block and a range agree with what the child then sees.
//! arg answers = uint[2]
//! checks 2 * 20
//! exclude intel/native: the driver hangs on these queries
#include "../check.h"
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void root(global uint* checks, global uint* answers) {
    ndrange_t range = ndrange_1D(20, 20);
    void (^child)(void) = ^{
        EXPECT(get_num_sub_groups(), answers[0]);
        EXPECT(get_max_sub_group_size(), answers[1]);
    };
    answers[0] = get_kernel_sub_group_count_for_ndrange(range, child);
    answers[1] = get_kernel_max_sub_group_size_for_ndrange(range, child);
    enqueue_kernel(AT_ONCE, range, child);
}
