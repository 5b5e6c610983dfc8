// Local arguments of run-time sizes are aligned and disjoint; kernels keep their local arrays
// when a block calls them; the root has both kinds.
//! global 8
//! local 4
//! arg scratch = local 16
//! checks 8 + 8 * (6*5 + 24*2 + 4)
//! launches 8 * 3
#include "../check.h"

kernel void transpose(global uint* checks, uint seed) {
    local uint tile[3][3];
    local uint count;
    uint x = get_local_id(0), y = get_local_id(1), base = seed + 100 * get_group_id(0);
    if (x + y == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[y][x] = base + 10 * y + x;
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < 2 && y < 2) {
        EXPECT(tile[x][y], base + 10 * x + y);
        EXPECT(count, 9);
    }
}

kernel void root(global uint* checks, local uint* scratch) {
    local uint own[4];
    uint parent = get_global_id(0), lane = get_local_id(0);
    own[lane] = parent;
    scratch[lane] = 10 * parent;
    barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(own[lane ^ 1] + scratch[lane ^ 1], 11 * (parent ^ 1));

    enqueue_kernel(AT_ONCE, ndrange_1D(6, 3), ^(local void* first, local void* second, local void* third) {
        local uchar* bytes = first;
        local float4* points = second;
        local ulong* words = third;
        uint id = get_local_id(0), next = (id + 1) % 3;
        bytes[parent + id] = 200 + id;
        points[id] = (float4)(id + parent);
        words[id] = (ulong)get_global_id(0) << 32;
        barrier(CLK_LOCAL_MEM_FENCE);
        EXPECT(bytes[parent + next], 200 + next);
        EXPECT(points[next].w, next + parent);
        EXPECT(words[next] >> 32, get_group_id(0) * 3 + next);
        EXPECT((size_t)points % 16, 0);
        EXPECT((size_t)words % 8, 0);
    }, parent + 3, 48u, 24u);

    enqueue_kernel(AT_ONCE, ndrange_2D(SIZES(18, 3), SIZES(3, 3)), ^{ transpose(checks, parent); });

    // Local memory with no barrier, and much of it.
    enqueue_kernel(AT_ONCE, ndrange_1D(4, 2), ^(local void* memory) {
        volatile local uint* cell = (local uint*)memory + 2047 * get_local_id(0);
        *cell = parent + get_global_id(0);
        EXPECT(*cell, parent + get_global_id(0));
    }, 8192u);
}
