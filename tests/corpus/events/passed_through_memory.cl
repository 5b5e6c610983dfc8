// Without any user event, handles reach other items through local memory and a child through a capture.
//! global 8
//! local 8
//! arg marks = uint[3]
//! expect marks = 30 8 1
//! checks 8 + 1
//! launches 1 + 8 + 2
//! driver-fault intel/native: never started
#include "../check.h"

kernel void root(global uint* checks, global uint* marks) {
    local ulong shared;
    clk_event_t done;
    if (get_local_id(0) == 0) {
        enqueue_kernel(AT_ONCE, ndrange_1D(30), 0, NULL, &done, ^{ atomic_inc(marks); });
        shared = *(ulong*)&done;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *(ulong*)&done = shared;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &done, NULL, ^{
        EXPECT(marks[0], 30);
        atomic_inc(marks + 1);
    });
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 3) return;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        clk_event_t captured = done;
        enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &captured, NULL, ^{
            EXPECT(marks[0], 30);
            marks[2] = 1;
        });
        release_event(captured);
    });
}
