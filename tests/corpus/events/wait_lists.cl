// Returned events order launches: a diamond, a list of 40, a marker, and an event that is listed twice.
//! global 3
//! arg cells = uint[300]
//! checks 3 * (2*8 + 8 + 1 + 1 + 1)
//! launches 3 * (4 + 40 + 2)
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

static void diamond(global uint* checks, global uint* cells) {
    clk_event_t top, sides[3];
    enqueue_kernel(AT_ONCE, ndrange_1D(8), 0, NULL, &top, ^{ cells[get_global_id(0)] = get_global_id(0) + 1; });
    enqueue_kernel(AFTER_KERNEL, ndrange_1D(8), 1, &top, &sides[0], ^{
        EXPECT(cells[7 - get_global_id(0)], 8 - get_global_id(0));
        cells[8 + get_global_id(0)] = 20;
    });
    enqueue_kernel(AFTER_GROUP, ndrange_1D(8, 4), 1, &top, &sides[1], ^(local void* memory) {
        local uint* shared = memory;
        shared[get_local_id(0)] = cells[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        EXPECT(shared[3], 4);
        cells[16 + get_global_id(0)] = 300;
    }, 16u);
    release_event(top);
    sides[2] = sides[0];
    enqueue_kernel(AT_ONCE, ndrange_1D(8), 3, sides, NULL, ^{
        EXPECT(cells[15 - get_global_id(0)] + cells[23 - get_global_id(0)], 320);
    });
    release_event(sides[0]);
    release_event(sides[1]);
}

static void expect_filled(global uint* checks, global uint* cells, clk_event_t* events, uint count) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), count, events, NULL, ^{
        uint total = 0;
        for (uint i = 0; i < 40; i++) total += cells[i];
        EXPECT(total, 820);
    });
}

kernel void root(global uint* checks, global uint* cells) {
    global uint* mine = cells + 100 * get_global_id(0);
    diamond(checks, mine + 40);

    clk_event_t events[40], marker;
    for (uint i = 0; i < 40; i++) enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, events + i, ^{ mine[i] = i + 1; });
    expect_filled(checks, mine, events, 40);
    EXPECT(enqueue_marker(get_default_queue(), 40, events, &marker), CLK_SUCCESS);
    for (uint i = 0; i < 40; i++) release_event(events[i]);
    expect_filled(checks, mine, &marker, 1);
    release_event(marker);
}
