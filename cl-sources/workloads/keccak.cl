// A complete tree of Keccak states: a task that needs many registers and captures 200 bytes.

#include "keccak_state.h"

static void grow(global uint* sums, State node, uint depth) {
    if (depth == 0) {
        add_leaf(sums, node);
        return;
    }
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(BRANCHES), ^{
        grow(sums, child_state(node, get_global_id(0)), depth - 1);
    });
}

kernel void keccak(global uint* sums, uint depth) {
    State root = {{0}};
    grow(sums, root, depth);
}
