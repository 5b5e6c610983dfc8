// A queue passed by the host is passed on, captured and compared; the query functions give usable sizes.
//! arg queue = queue
//! checks 1 + 2*2 + 4 + 1
#include "../check.h"

static void descend(global uint* checks, queue_t queue, uint depth) {
    if (depth == 2) return;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{
        EXPECT(get_global_size(0), 2);
        if (get_global_id(0) == 0) descend(checks, queue, depth + 1);
    });
}

kernel void root(global uint* checks, queue_t queue) {
    queue_t none = CLK_NULL_QUEUE;
    EXPECT(queue != none && get_default_queue() != none, true);
    descend(checks, queue, 0);

    void (^plain)(void) = ^{
        if (get_global_id(0) == get_local_size(0) - 1) REACHED();
    };
    void (^with_local)(local void*) = ^(local void* memory) { *(local uint*)memory = checks[ALWAYS_ZERO]; };
    uint largest = get_kernel_work_group_size(plain);
    uint multiple = get_kernel_preferred_work_group_size_multiple(plain);
    EXPECT(largest >= 1, true);
    EXPECT(multiple >= 1 && multiple <= largest, true);
    EXPECT(get_kernel_work_group_size(with_local) >= 1, true);
    EXPECT(get_kernel_preferred_work_group_size_multiple(with_local) >= 1, true);
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(largest, largest), plain);
}
