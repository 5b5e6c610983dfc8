// An event waits for descendants that have no events of their own, under every flag; a loop threads
// one event through 200 steps; an empty launch still passes on the order of its wait list.
//! arg counts = uint[3]
//! expect counts = 363 200 7
//! checks 1 + 200 + 1
#include "../check.h"

static void grow(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth == 5) return;
    switch (get_global_id(0)) {
    case 0: enqueue_kernel(AT_ONCE, ndrange_1D(3), ^{ grow(count, depth + 1); }); break;
    case 1: enqueue_kernel(AFTER_GROUP, ndrange_1D(3, 2), ^{ grow(count, depth + 1); }); break;
    default: enqueue_kernel(AFTER_KERNEL, ndrange_1D(3, 1), ^{ grow(count, depth + 1); });
    }
}

kernel void root(global uint* checks, global uint* counts) {
    clk_event_t previous, next;
    enqueue_kernel(AT_ONCE, ndrange_1D(3), 0, NULL, &previous, ^{ grow(counts, 1); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &previous, NULL, ^{ EXPECT(counts[0], 363); });
    for (uint step = 0; step < 200; step++) {
        enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &previous, &next, ^{ EXPECT(counts[1]++, step); });
        release_event(previous);
        previous = next;
    }
    enqueue_kernel(AT_ONCE, ndrange_1D(OPAQUE(0)), 1, &previous, &next, ^{ UNREACHED(); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &next, NULL, ^{
        EXPECT(counts[1], 200);
        counts[2] = 7;
    });
    release_event(previous);
    release_event(next);
}
