// keccak.cl with CUDA dynamic parallelism, and with one host launch per level.

#include "levels.cuh"

#define WORKLOAD_HEADER "keccak_state.h"
#include "opencl_c.cuh"

__global__ void grow(uint* sums, State parent, uint depth) {
    State node = child_state(parent, threadIdx.x);
    if (depth == 1) return add_leaf(sums, node);
    grow<<<1, BRANCHES, 0, cudaStreamFireAndForget>>>(sums, node, depth - 1);
}

// The states of a level are stored lane by lane, so that neighbours touch neighbouring words.
__global__ void __launch_bounds__(BLOCK) grow_level(uint* sums, const ulong* __restrict__ parents, ulong* nodes, uint count,
                                                    uint* next_count) {
    uint index = thread_index();
    if (index == 0) *next_count = nodes ? count * BRANCHES : 0;
    if (index >= count) return;
    State node{};
    if (count > BRANCHES) {
        for (uint lane = 0; lane < 25; lane++) node.lanes[lane] = parents[size_t(lane) * (count / BRANCHES) + index / BRANCHES];
    }
    node = child_state(node, index % BRANCHES);
    if (!nodes) return add_leaf(sums, node);
    for (uint lane = 0; lane < 25; lane++) nodes[size_t(lane) * count + index] = node.lanes[lane];
}

std::function<void()> prepare(const Job& job) {
    uint *sums = job.arguments[0].buffer, depth = job.arguments[1].word(), leaves = 1 << 2 * depth;
    if (job.variant == "cdp") {
        allow_pending_launches(leaves / 2);
        return [=] { grow<<<1, BRANCHES>>>(sums, State{}, depth); };
    }
    if (job.variant != "levels") return nullptr;
    ulong *parents = allocate<ulong>(size_t(25) * leaves / BRANCHES), *nodes = allocate<ulong>(size_t(25) * leaves / BRANCHES);
    uint* counter = allocate<uint>(1);
    return [=]() mutable {
        for (uint count = BRANCHES; count > 0; count = read_back(counter)) {
            grow_level<<<blocks_for(count, BLOCK), BLOCK>>>(sums, parents, count < leaves ? nodes : nullptr, count, counter);
            std::swap(parents, nodes);
        }
    };
}
