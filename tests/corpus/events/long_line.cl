// Lines of 300 launches, each of which has an event. When the last ends, all complete or all fail.
//! arg links = uint[2]
//! expect links = 300x2
//! checks 1
//! run-error -5
//! exclude native: the driver says nothing of a failed event
#include "../check.h"

static clk_event_t extend(global uint* checks, global uint* links, bool fails) {
    clk_event_t link;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, &link, ^{
        if (++*links < 300) {
            release_event(extend(checks, links, fails));
        } else if (fails) {
            clk_event_t failed = create_user_event();
            enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &failed, NULL, ^{ UNREACHED(); });
            set_user_event_status(failed, -5);
            release_event(failed);
        }
    });
    return link;
}

kernel void root(global uint* checks, global uint* links) {
    for (uint line = 0; line < 2; line++) {
        clk_event_t first = extend(checks, links + line, line);
        enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &first, NULL, ^{ EXPECT(links[line], line ? 0 : 300); });
        release_event(first);
    }
}
