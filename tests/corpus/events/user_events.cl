// User events gate launches, whether set before, after, or by a descendant that captured them.
// Retained events outlive a release, and events stay live across barriers.
//! global 4
//! local 2
//! arg cells = uint[16]
//! checks 4 * (3 + 5 + 1 + 1)
//! foreign
//! driver-fault intel/native: never started
#include "../check.h"

static void open_after(global uint* cell, clk_event_t gate, uint delay) {
    if (delay > 0) {
        enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ open_after(cell, gate, delay - 1); });
        return;
    }
    // The write is in a child whose event is complete before the gate opens.
    clk_event_t written;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, &written, ^{ *cell = 42; });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &written, NULL, ^{
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    release_event(written);
}

kernel void root(global uint* checks, global uint* cells) {
    global uint* mine = cells + 4 * get_global_id(0);
    clk_event_t early = create_user_event(), late = create_user_event(), remote = create_user_event();
    EXPECT(is_valid_event(early), true);
    set_user_event_status(early, CL_COMPLETE);
    retain_event(early);
    release_event(early);
    EXPECT(is_valid_event(early), true);
    barrier(CLK_GLOBAL_MEM_FENCE);

    clk_event_t gates[] = {early, late, remote}, passed, marker;
    enqueue_kernel(AT_ONCE, ndrange_1D(5), 3, gates, &passed, ^{ EXPECT(mine[0], 42); });
    EXPECT(is_valid_event(passed), true);
    enqueue_marker(get_default_queue(), 1, &remote, &marker);
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &marker, NULL, ^{ EXPECT(mine[0], 42); });
    open_after(mine, remote, 6);
    set_user_event_status(late, CL_COMPLETE);

    // A child waits on its parent's event, which it owns from then on.
    enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{
        clk_event_t inherited = passed;
        enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &inherited, NULL, ^{ EXPECT(mine[0], 42); });
        release_event(inherited);
    });
    release_event(early);
    release_event(late);
    release_event(marker);
}
