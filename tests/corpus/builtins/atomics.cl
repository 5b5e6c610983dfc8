// OpenCL 1.2's atomics, on global memory across groups and on local memory within them.
//! arg cells = int[] 0 1000 0 500 1000 -1000 -1 0 0 0 0 0
//! arg unsigned_cells = uint[] 0 4294967295
//! arg real = float[1]
//! expect cells = 4950 -3950 100 400 -50 49 0 -1 100 300 -7 1
//! expect unsigned_cells = 4294967295 0
//! expect real = 2.5
//! checks 4 * 11
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

#define UPDATE(cells, id)                                                   \
    atomic_add(cells, id);                                                  \
    atomic_sub(cells + 1, id);                                              \
    atomic_inc(cells + 2);                                                  \
    atomic_dec(cells + 3);                                                  \
    atomic_min(cells + 4, id - 50);                                         \
    atomic_max(cells + 5, id - 50);                                         \
    atomic_and(cells + 6, ~(1 << id % 32));                                 \
    atomic_or(cells + 7, 1 << id % 32);                                     \
    atomic_xor(cells + 8, id + 1);                                          \
    for (int seen = 0, old; (old = atomic_cmpxchg(cells + 9, seen, seen + 3)) != seen;) seen = old;

kernel void root(global uint* checks, global int* cells, global uint* unsigned_cells, global float* real) {
    enqueue_kernel(AT_ONCE, ndrange_1D(100, 10), ^{
        int id = get_global_id(0);
        UPDATE(cells, id)
        if (atomic_xchg(cells + 10, -7) == 0) atomic_inc(cells + 11);
        atomic_max(unsigned_cells, (uint)(id - 50));
        atomic_min(unsigned_cells + 1, (uint)(id - 50));
        atomic_xchg(real, 2.5f);
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(48, 12), ^(local void* memory) {
        local int* shared = memory;
        int id = get_local_id(0);
        shared[id] = id == 6 ? -1 : id == 5 ? -99 : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        UPDATE(shared, id)
        atomic_xchg(shared + 10, 5);
        barrier(CLK_LOCAL_MEM_FENCE);
        const int expected[] = {66, -66, 12, -12, -50, -39, ~0xfff, 0xfff, 12, 36, 5};
        if (id < 11) EXPECT(shared[id], expected[id]);
    }, 48u);
}
