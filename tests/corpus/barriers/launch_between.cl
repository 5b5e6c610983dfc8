// Launches between barriers, in divergent loops, from groups that were themselves launched so.
//! global 6
//! local 3
//! arg totals = uint[3]
//! expect totals = 6 36 216
//! checks (6 + 36 + 216) * 3
//! launches 6 + 36
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

static void level(global uint* checks, global uint* totals, local uint* ring, uint depth) {
    uint id = get_local_id(0), value = id;
    atomic_inc(totals + depth);
    for (uint round = 0; round < 3; round++) {
        ring[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint turn = 0; turn <= id; turn++) {
            if (depth == 2 || turn != id || round != id) continue;
            enqueue_kernel(AT_ONCE, ndrange_1D(6, 3), ^(local void* inner) { level(checks, totals, inner, depth + 1); }, 12u);
        }
        value = ring[(id + 1) % 3];
        barrier(CLK_LOCAL_MEM_FENCE);
        EXPECT(value, (id + round + 1) % 3);
    }
}

kernel void root(global uint* checks, global uint* totals) {
    local uint ring[3];
    level(checks, totals, ring, 0);
}
