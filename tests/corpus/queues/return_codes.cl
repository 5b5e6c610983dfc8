// Invalid launches return the specified codes and start nothing; the run then reports the refusals.
//! run-error refused
//! checks 8
//! exclude intel/native: the driver crashes on invalid launches
#include "../check.h"

kernel void root(global uint* checks) {
    void (^never)(void) = ^{ UNREACHED(); };
    ndrange_t one = ndrange_1D(1);
    clk_event_t gate = create_user_event(), absent = CLK_NULL_EVENT, marker;
    size_t too_large = 2 * (size_t)get_kernel_work_group_size(never);

    EXPECT(is_valid_event(absent), false);
    EXPECT(enqueue_kernel(AT_ONCE, ndrange_1D(too_large, too_large), never), CLK_INVALID_NDRANGE);
    EXPECT(enqueue_kernel(AT_ONCE, one, OPAQUE(1), NULL, NULL, never), CLK_INVALID_EVENT_WAIT_LIST);
    EXPECT(enqueue_kernel(AT_ONCE, one, OPAQUE(0), &gate, NULL, never), CLK_INVALID_EVENT_WAIT_LIST);
    EXPECT(enqueue_kernel(AT_ONCE, one, 1, &absent, NULL, never), CLK_INVALID_EVENT_WAIT_LIST);
    EXPECT(enqueue_marker(get_default_queue(), OPAQUE(0), &gate, &marker), CLK_INVALID_EVENT_WAIT_LIST);
    EXPECT(enqueue_kernel(AT_ONCE, one, ^(local void* memory) { UNREACHED(); }, OPAQUE(0u)), CLK_INVALID_ARG_SIZE);
    queue_t no_queue = CLK_NULL_QUEUE;
    EXPECT(enqueue_kernel(no_queue, CLK_ENQUEUE_FLAGS_NO_WAIT, one, never), CLK_INVALID_QUEUE);
    set_user_event_status(gate, CL_COMPLETE);
    release_event(gate);
}
