// The Unbalanced Tree Search's tree T3, whose published size is 4,112,897 nodes at depths to 1,572.
//! arg totals = uint[2]
//! expect totals = 4112897 1572
//! queue-limit 64000000
//! exclude native: drivers crash or refuse launches on trees this large
//! exclude oclgrind: too many launches for an interpreter
#include "../../../cl-sources/workloads/uts_node.h"
#include "../check.h"

// 0.124875, the chance of having 8 children, times 2^31.
#define THRESHOLD 268167021

static void expand(global uint* totals, Digest node, uint children, uint depth) {
    if (children == 0) return;
    atomic_add(totals, children);
    atomic_max(totals + 1, depth);
    enqueue_kernel(AT_ONCE, ndrange_1D(children), ^{
        Digest child = child_node(node, get_global_id(0));
        expand(totals, child, binomial_children(child, 8, THRESHOLD), depth + 1);
    });
}

kernel void root(global uint* totals) {
    totals[0] = 1;
    expand(totals, root_node(42), 2000, 1);
}
