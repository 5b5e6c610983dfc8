// Asynchronous copies, plain and strided, into and out of a child's local memory.
//! arg input = int[] 0..40
//! arg output = int[40]
//! arg spread = int[20]
//! expect output = 1000..1040
//! expect spread = 0 20 4 24 8 28 12 32 16 36 0x10
//! checks 6
#include "../check.h"

kernel void root(global uint* checks, global const int* input, global int* output, global int* spread) {
    enqueue_kernel(AT_ONCE, ndrange_1D(6, 3), ^(local void* first, local void* second) {
        local int* tile = first;
        local int* sampled = second;
        uint group = get_group_id(0), id = get_local_id(0);
        prefetch(input + 20 * group, 20);
        event_t loaded = async_work_group_copy((local int4*)tile, (global const int4*)input + 5 * group, 5, 0);
        loaded = async_work_group_strided_copy(sampled, input + 20 * group, 5, 4, loaded);
        wait_group_events(1, &loaded);
        EXPECT(sampled[4 - id], 20 * group + 16 - 4 * id);
        for (uint i = id; i < 20; i += 3) tile[i] += 1000;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t stored[] = {
            async_work_group_copy(output + 20 * group, tile, 20, 0),
            async_work_group_strided_copy(spread + group, sampled, 5, 2, 0),
        };
        wait_group_events(2, stored);
    }, 80u, 20u);
}
