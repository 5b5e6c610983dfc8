// The four forms of enqueue_kernel, with empty event lists, and flags chosen at run time.
//! global 2
//! checks 2 * (4 + 3 + 8 + 5 + 6 + 3*2)
//! launches 2 * 7
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

static void rotate_through(global uint* checks, local uint* ring) {
    uint id = get_local_id(0), size = get_local_size(0);
    ring[id] = id * id;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint next = (id + 1) % size;
    EXPECT(ring[next], next * next);
}

kernel void root(global uint* checks) {
    int status = enqueue_kernel(AT_ONCE, ndrange_1D(3), ^{ EXPECT(get_global_size(0), 3); });
    EXPECT(status, CLK_SUCCESS);
    status = enqueue_kernel(AFTER_GROUP, ndrange_1D(8, 4), ^(local void* ring) { rotate_through(checks, ring); }, 16u);
    EXPECT(status, CLK_SUCCESS);
    status = enqueue_kernel(AFTER_KERNEL, ndrange_1D(5), 0, NULL, NULL, ^{ EXPECT(get_global_size(0), 5); });
    EXPECT(status, CLK_SUCCESS);
    status = enqueue_kernel(AT_ONCE, ndrange_1D(6, 3), 0, NULL, NULL,
                            ^(local void* ring) { rotate_through(checks, ring); }, 12u);
    EXPECT(status, CLK_SUCCESS);

    for (uint round = 0; round < OPAQUE(3); round++) {
        kernel_enqueue_flags_t flags = round == 0   ? CLK_ENQUEUE_FLAGS_NO_WAIT
                                       : round == 1 ? CLK_ENQUEUE_FLAGS_WAIT_KERNEL
                                                    : CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP;
        enqueue_kernel(get_default_queue(), flags, ndrange_1D(round + 1), ^{ EXPECT(get_global_size(0), round + 1); });
    }
}
