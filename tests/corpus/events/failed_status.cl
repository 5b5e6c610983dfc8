// A negative status cancels dependants, also through a marker and a launch, and reaches the host.
//! run-error -42
//! checks 1
//! driver-fault intel/native: never started
#include "../check.h"

kernel void root(global uint* checks) {
    clk_event_t gate = create_user_event(), first, marker;
    enqueue_kernel(AT_ONCE, ndrange_1D(3), 1, &gate, &first, ^{ UNREACHED(); });
    enqueue_marker(get_default_queue(), 1, &first, &marker);
    enqueue_kernel(AT_ONCE, ndrange_1D(3), 1, &marker, NULL, ^{ UNREACHED(); });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        REACHED();
        set_user_event_status(gate, -42);
        release_event(gate);
    });
    release_event(first);
    release_event(marker);
}
