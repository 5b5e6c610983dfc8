// A WAIT_KERNEL chain whose width keeps changing; each link reads what other items wrote before.
// Widths cycle through 1, 700, 3, 64 and 257, which sum to 1025.
//! arg first = uint[700]
//! arg second = uint[700]
//! checks 8 * 1025 - 1
//! launches 39
#include "../check.h"

constant uint widths[] = {1, 700, 3, 64, 257};

static void link(global uint* checks, global uint* before, global uint* after, uint step) {
    uint id = get_global_id(0);
    if (id == step % get_global_size(0) && step < 39) {
        enqueue_kernel(AFTER_KERNEL, ndrange_1D(widths[(step + 1) % 5]), ^{ link(checks, after, before, step + 1); });
    }
    if (step > 0) {
        uint source = (id * 7 + step) % widths[(step - 1) % 5];
        EXPECT(before[source], 1000 * (step - 1) + source);
    }
    after[id] = 1000 * step + id;
}

kernel void root(global uint* checks, global uint* first, global uint* second) { link(checks, first, second, 0); }
