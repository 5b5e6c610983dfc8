// 1,000 lanes of 10,000 joins each, in memory that holds only a small part of their events at once.
//! global 1000
//! arg counts = uint[1000]
//! expect counts = 10000x1000
//! launches 2 * 10000000
//! queue-limit 64000000
//! exclude native: drivers crash on chains this deep
//! exclude oclgrind: too many launches for an interpreter
#include "../check.h"

static void join(global uint* count) {
    if (*count == 10000) return;
    clk_event_t counted;
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 0, NULL, &counted, ^{ ++*count; });
    enqueue_kernel(AT_ONCE, ndrange_1D(1), 1, &counted, NULL, ^{ join(count); });
    release_event(counted);
}

kernel void root(global uint* counts) { join(counts + get_global_id(0)); }
