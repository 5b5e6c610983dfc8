// Scalars, vectors, structs, private arrays and pointers into them stay live across barriers.
//! global 2
//! arg cells = uint[60]
//! checks 2 * 30 * 11
//! launches 2
//! foreign
//! exclude llvm15-O2: its translator rejects vector reductions
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

typedef struct { uchar tag; ulong wide; private uint* cursor; } Frame;

static uint exchange(local uint* ring, uint value) {
    uint id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    ring[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return ring[(id + 1) % get_local_size(0)];
}

static void bump_across_barrier(local uint* ring, private uint* cell) { *cell += exchange(ring, 1000); }

kernel void root(global uint* checks, global uint* cells) {
    global uint* mine = cells + 30 * get_global_id(0);
    enqueue_kernel(AT_ONCE, ndrange_1D(30, 10), ^(local void* memory) {
        local uint* ring = memory;
        uint id = get_local_id(0), next = (id + 1) % 10;
        uint history[9], other[2] = {5, 6};
        for (uint i = 0; i < 9; i++) history[i] = id * 10 + i;
        private uint* chosen = id % 2 ? &history[id % 9] : &other[1];
        Frame frame = {id, (ulong)id << 35, history + 2};
        float3 point = (float3)(id, 1, 2);
        bool odd = id % 2;
        char narrow = -id;
        local uint* slot = ring + id;
        global uint* cell = mine + get_global_id(0);
        *cell = id + 50;

        EXPECT(exchange(ring, id), next);
        EXPECT(*slot, id);
        bump_across_barrier(ring, chosen);
        EXPECT(odd ? history[id % 9] : other[1], 1000 + (id % 2 ? id * 10 + id % 9 : 6));
        *chosen -= 1000;

        uint total = 0;
        for (uint i = 0; i < 4; i++) total += exchange(ring, *frame.cursor++);
        EXPECT(total, 40 * next + 2 + 3 + 4 + 5);
        EXPECT(frame.cursor - history, 6);
        EXPECT(frame.tag + (frame.wide >> 35), 2 * id);
        EXPECT(point.x + point.y + point.z, id + 3);
        EXPECT(narrow, -(int)id);
        EXPECT(history[8 - id % 9], id * 10 + 8 - id % 9);
        barrier(CLK_GLOBAL_MEM_FENCE);
        EXPECT(cell[(int)next - (int)id], next + 50);

        // The two swap on every pass, so each must be saved before either is overwritten.
        uint left = id, right = 77;
        for (uint i = 0; i < OPAQUE(3); i++) {
            uint old = left;
            left = right;
            right = old;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        EXPECT(left * 100 + right, 7700 + id);
    }, 40u);
}
