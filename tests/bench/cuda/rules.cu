// rules.cl with one host launch per level. By hand the rules are one loop with varying constants.

#include "levels.cuh"

#define WORKLOAD_HEADER "rules_steps.h"
#include "opencl_c.cuh"

// A word that is yet to be worked out. With one thread for each, no thread has several.
struct __align__(8) Pending {
    uint parent, index;
};

struct Rewriting {
    uint* sums;
    uint depth;

    __device__ __forceinline__ uint visit(Pending& node, uint level) const {
        if (level > 0) node.parent = apply(rule_of(node.parent), node.parent, node.index);
        if (level < depth) return results_of(rule_of(node.parent));
        add_leaf(sums, node.parent);
        return 0;
    }

    __device__ __forceinline__ Pending child(Pending node, uint index) const { return {node.parent, index}; }
};

std::function<void()> prepare(const Job& job) {
    if (job.variant != "levels") return nullptr;
    Rewriting rewriting{job.arguments[0].buffer, job.arguments[2].word()};
    Pending root{job.arguments[1].word(), 0};
    Frontier<Pending> room(128 << 20);
    return [=] { visit_levels(rewriting, root, room); };
}
