// A chain of 1,000,000 links, in memory that does not grow with its length.
//! global 2
//! arg cells = uint[4]
//! expect cells = 1000000 1000000 1000001 1000001
//! launches 1000000
//! queue-limit 64000000
//! exclude native: drivers crash on chains this deep
//! exclude oclgrind: too many launches for an interpreter
#include "../check.h"

static void link(global uint* before, global uint* after, uint remaining) {
    uint id = get_global_id(0);
    after[id] = before[1 - id] + 1;
    if (id == 0 && remaining) enqueue_kernel(AFTER_KERNEL, ndrange_1D(2), ^{ link(after, before, remaining - 1); });
}

kernel void root(global uint* cells) { link(cells, cells + 2, 1000000); }
