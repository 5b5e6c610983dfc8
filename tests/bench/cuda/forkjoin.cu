// forkjoin.cl with CUDA dynamic parallelism, and with one host launch per level, down and then up.

#include "levels.cuh"

__global__ void join(uint* sums, uint first, uint count) {
    uint node = first + thread_index();
    if (thread_index() < count) sums[node] = sums[2 * node] + sums[2 * node + 1];
}

// A tail launch starts after all that this grid has launched.
__global__ void sum_below(uint* sums, uint node, uint depth) {
    if (depth == 0) {
        sums[node] = node;
        return;
    }
    for (uint side = 0; side < 2; side++) sum_below<<<1, 1, 0, cudaStreamFireAndForget>>>(sums, 2 * node + side, depth - 1);
    join<<<1, 1, 0, cudaStreamTailLaunch>>>(sums, node, 1);
}

struct Forks {
    uint* sums;
    uint depth;

    __device__ uint visit(uint node, uint level) const {
        if (level < depth) return 2;
        sums[node] = node;
        return 0;
    }

    __device__ uint child(uint node, uint index) const { return 2 * node + index; }
};

std::function<void()> prepare(const Job& job) {
    uint *sums = job.arguments[0].buffer, depth = job.arguments[1].word();
    if (job.variant == "cdp") {
        allow_pending_launches(size_t(4) << depth);
        return [=] { sum_below<<<1, 1>>>(sums, 1, depth); };
    }
    if (job.variant != "levels") return nullptr;
    Frontier<uint> room(1 << depth);
    return [=] {
        visit_levels(Forks{sums, depth}, 1u, room);
        for (uint count = 1 << (depth - 1); count > 0; count /= 2) join<<<blocks_for(count, BLOCK), BLOCK>>>(sums, count, count);
    };
}
