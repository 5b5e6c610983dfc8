// Events that never leave the item that made them: several waiters on one, several awaited by one,
// a marker, an empty launch in between, and an early release.
//! global 5
//! arg marks = uint[20]
//! expect marks = 40x5 3x5 1x5 1x5
//! checks 5 * (1 + 3 + 2 + 1)
//! launches 5 * 8
#include "../check.h"

kernel void root(global uint* checks, global uint* marks) {
    global uint *first = marks + get_global_id(0), *second = first + 5, *third = second + 5, *last = third + 5;
    clk_event_t done, followers[3], marker, skipped;
    enqueue_kernel(AT_ONCE, ndrange_1D(20), 0, NULL, &done, ^{
        atomic_inc(first);
        if (get_global_id(0) == 7) enqueue_kernel(AT_ONCE, ndrange_1D(20), ^{ atomic_inc(first); });
    });
    retain_event(done);
    release_event(done);
    EXPECT(is_valid_event(done), true);
    for (uint i = 0; i < 3; i++) {
        enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &done, followers + i, ^{
            EXPECT(*first, 40);
            atomic_inc(second);
        });
    }
    release_event(done);
    enqueue_marker(get_default_queue(), 3, followers, &marker);
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 2, followers + 1, NULL, ^{ EXPECT(atomic_add(second, 0) >= 2, true); });
    for (uint i = 0; i < 3; i++) release_event(followers[i]);
    enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), 1, &marker, &done, ^{
        EXPECT(*second, 3);
        *third = 1;
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(0), 1, &done, &skipped, ^{ UNREACHED(); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &skipped, NULL, ^{
        EXPECT(*third, 1);
        *last = 1;
    });
    release_event(marker);
    release_event(done);
    release_event(skipped);
}
