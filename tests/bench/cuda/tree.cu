// tree.cl with CUDA dynamic parallelism, and with one host launch per level.

#include "levels.cuh"

__global__ void visit(uint* nodes, uint first, uint depth) {
    uint node = first + threadIdx.x;
    nodes[node] = node;
    if (depth > 0) visit<<<1, 2, 0, cudaStreamFireAndForget>>>(nodes, 2 * node, depth - 1);
}

struct Tree {
    uint* nodes;
    uint depth;

    __device__ uint visit(uint node, uint level) const {
        nodes[node] = node;
        return level < depth ? 2 : 0;
    }

    __device__ uint child(uint node, uint index) const { return 2 * node + index; }
};

std::function<void()> prepare(const Job& job) {
    uint* nodes = job.arguments[0].buffer;
    uint depth = job.arguments[1].word();
    if (job.variant == "levels") {
        Frontier<uint> room(1 << depth);
        return [=] { visit_levels(Tree{nodes, depth}, 1u, room); };
    }
    if (job.variant != "cdp") return nullptr;
    allow_pending_launches(size_t(2) << depth);
    return [=] { visit<<<1, 1>>>(nodes, 1, depth); };
}
