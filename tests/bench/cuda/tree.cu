// tree.cl with CUDA dynamic parallelism.

#include "peer.cuh"

__global__ void visit(uint* nodes, uint first, uint depth) {
    uint node = first + threadIdx.x;
    nodes[node] = node;
    if (depth > 0) visit<<<1, 2, 0, cudaStreamFireAndForget>>>(nodes, 2 * node, depth - 1);
}

std::function<void()> prepare(const Job& job) {
    uint* nodes = job.arguments[0].buffer;
    uint depth = job.arguments[1].word();
    if (job.variant != "cdp") return nullptr;
    allow_pending_launches(size_t(2) << depth);
    return [=] { visit<<<1, 1>>>(nodes, 1, depth); };
}
