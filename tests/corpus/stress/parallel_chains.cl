// Three deep chains at once, one under each flag. Every link checks that it is next.
//! global 3
//! arg steps = uint[3]
//! expect steps = 301x3
//! checks 3 * 301
//! launches 3 * 300
#include "../check.h"

static void link(global uint* checks, global uint* steps, kernel_enqueue_flags_t flags, uint step) {
    if (step < 300) enqueue_kernel(get_default_queue(), flags, ndrange_1D(1), ^{ link(checks, steps, flags, step + 1); });
    EXPECT((*steps)++, step);
}

kernel void root(global uint* checks, global uint* steps) {
    const kernel_enqueue_flags_t flags[] = {
        CLK_ENQUEUE_FLAGS_NO_WAIT, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP};
    link(checks, steps + get_global_id(0), flags[get_global_id(0)], 0);
}
