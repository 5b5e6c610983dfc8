// A tree reduction in groups of 1 to 1024 items, each launch ending in a partial group.
//! arg sums = uint[18]
//! expect sums = 1 1 3 1 28 1 528 1 561 1 5050 1 32896 1 33153 1 524800 1
//! launches 9
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

kernel void root(global uint* sums) {
    const uint sizes[] = {1, 2, 7, 32, 33, 100, 256, 257, 1024};
    for (uint i = 0; i < 9; i++) {
        enqueue_kernel(AT_ONCE, ndrange_1D(sizes[i] + 1, sizes[i]), ^(local void* memory) {
            local uint* partial = memory;
            uint id = get_local_id(0), size = get_local_size(0);
            partial[id] = id + 1;
            for (uint stride = 1; stride < size; stride *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id % (2 * stride) == 0 && id + stride < size) partial[id] += partial[id + stride];
            }
            if (id == 0) sums[2 * i + get_group_id(0)] = partial[0];
        }, sizes[i] * 4);
    }
}
