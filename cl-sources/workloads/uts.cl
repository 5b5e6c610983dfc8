// Unbalanced Tree Search: every inner node launches one work-item per child. The nodes below the
// root are counted in `counts`, and the goals among them in `goals`.

#include "uts_node.h"

static void expand_binomial(global uint* counts, global uint* goals, Digest node, uint children,
                            uint inner_children, uint threshold) {
    if (children == 0) return;
    atomic_add(&counts[node.b % COUNTERS], children);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(children), ^{
        Digest child = child_node(node, get_global_id(0));
        if (is_goal(child)) atomic_inc(goals);
        expand_binomial(counts, goals, child, binomial_children(child, inner_children, threshold),
                        inner_children, threshold);
    });
}

kernel void uts_binomial(global uint* counts, global uint* goals, uint seed, uint root_children,
                         uint inner_children, uint threshold) {
    expand_binomial(counts, goals, root_node(seed), root_children, inner_children, threshold);
}

static void expand_geometric(global uint* counts, global uint* goals, Digest node,
                             uint levels_left, double log_ratio) {
    uint children = geometric_children(node, levels_left, log_ratio);
    if (children == 0) return;
    atomic_add(&counts[node.b % COUNTERS], children);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(children), ^{
        Digest child = child_node(node, get_global_id(0));
        if (is_goal(child)) atomic_inc(goals);
        expand_geometric(counts, goals, child, levels_left - 1, log_ratio);
    });
}

kernel void uts_geometric(global uint* counts, global uint* goals, uint seed, uint depth,
                          double log_ratio) {
    expand_geometric(counts, goals, root_node(seed), depth, log_ratio);
}
