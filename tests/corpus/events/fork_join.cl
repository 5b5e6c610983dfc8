// An event completes only when all of its kernel's descendants have: each join reads sums that
// its children's own joins wrote. Node n has children 2n and 2n + 1, and leaves 128 to 255 hold their index.
//! arg sums = uint[256]
//! expect sums = 0 24512 10208 14304
//! launches 127 * 3
//! foreign
#include "../check.h"

static void add_up(global uint* sums, uint node) {
    if (node >= 128) {
        sums[node] = node;
        return;
    }
    clk_event_t halves[2];
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, &halves[0], ^{ add_up(sums, 2 * node); });
    enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), 0, NULL, &halves[1], ^{ add_up(sums, 2 * node + 1); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 2, halves, NULL, ^{ sums[node] = sums[2 * node] + sums[2 * node + 1]; });
    release_event(halves[0]);
    release_event(halves[1]);
}

kernel void root(global uint* sums) { add_up(sums, 1); }
