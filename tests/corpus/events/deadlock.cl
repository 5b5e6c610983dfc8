// The only launch that would set the user event waits for it.
//! run-error event
//! checks 2
#include "../check.h"

kernel void root(global uint* checks) {
    clk_event_t gate = create_user_event();
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &gate, NULL, ^{
        UNREACHED();
        set_user_event_status(gate, CL_COMPLETE);
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{ REACHED(); });
}
