// Profiling writes two durations once the event completes: to the kernel's end, and to its children's.
// A kernel that ran took some time, even on a device with no clock.
//! arg times = ulong[] 18446744073709551615 18446744073709551615 5
//! checks 1 + 1 + 4
//! driver-fault intel/native: got 0, expected 1
#include "../check.h"

kernel void root(global uint* checks, global ulong* times) {
    clk_event_t timed;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, &timed, ^{
        REACHED();
        enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ REACHED(); });
    });
    capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &timed, NULL, ^{
        EXPECT(times[1] != ULONG_MAX, true);
        EXPECT(times[0] <= times[1], true);
        EXPECT(times[0] > 0, true);
        EXPECT(times[2], 5);
    });
    release_event(timed);
}
