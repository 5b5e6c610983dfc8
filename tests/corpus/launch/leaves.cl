// Many children of middling size that launch nothing. Each item runs once, and the event of their
// parent completes only after the last.
//! arg counts = uint[48]
//! arg sums = uint[48]
//! checks 2 * 48
//! launches 2 + 48
#include "../check.h"

static uint size_of(uint child) { return 1 + child * 37 % 300; }

kernel void root(global uint* checks, global uint* counts, global uint* sums) {
    clk_event_t all;
    enqueue_kernel(AT_ONCE, ndrange_1D(48), 0, NULL, &all, ^{
        uint child = get_global_id(0);
        enqueue_kernel(AT_ONCE, ndrange_1D(size_of(child)), ^{
            atomic_inc(counts + child);
            atomic_add(sums + child, get_global_id(0));
        });
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(48), 1, &all, NULL, ^{
        uint child = get_global_id(0), size = size_of(child);
        EXPECT(counts[child], size);
        EXPECT(sums[child], size * (size - 1) / 2);
    });
    release_event(all);
}
