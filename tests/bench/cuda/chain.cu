// chain.cl with tail launches from the device, as a CUDA Graph, and as a host loop that reads a
// counter after each link.

#include "levels.cuh"

__device__ __forceinline__ uint update(const uint* from, uint* to, uint items) {
    uint item = blockIdx.x * BLOCK + threadIdx.x;
    if (item < items) to[item] = from[items - 1 - item] * 1664525u + 1013904223u;
    return item;
}

__global__ void launching_link(uint* from, uint* to, uint items, uint links) {
    if (update(from, to, items) == 0 && links > 1) {
        launching_link<<<gridDim.x, BLOCK, 0, cudaStreamTailLaunch>>>(to, from, items, links - 1);
    }
}

__global__ void plain_link(const uint* __restrict__ from, uint* __restrict__ to, uint items) {
    update(from, to, items);
}

__global__ void counting_link(const uint* __restrict__ from, uint* __restrict__ to, uint items, uint links, uint* left) {
    if (update(from, to, items) == 0) *left = links - 1;
}

std::function<void()> prepare(const Job& job) {
    uint *from = job.arguments[0].buffer, *to = job.arguments[1].buffer;
    uint items = job.items, links = job.arguments[2].word(), blocks = blocks_for(items, BLOCK);
    if (job.variant == "cdp") {
        allow_pending_launches(size_t(2) * links);
        return [=] { launching_link<<<blocks, BLOCK>>>(from, to, items, links); };
    }
    if (job.variant == "graph") {
        cudaStream_t stream;
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (uint link = 0; link < links; link++) {
            plain_link<<<blocks, BLOCK, 0, stream>>>(from, to, items);
            std::swap(from, to);
        }
        cudaGraph_t graph;
        CHECK(cudaStreamEndCapture(stream, &graph));
        cudaGraphExec_t executable;
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
        return [=] { CHECK(cudaGraphLaunch(executable, stream)); };
    }
    if (job.variant == "levels") {
        uint* counter = allocate<uint>(1);
        return [=] {
            uint* arrays[] = {from, to};
            for (uint left = links; left > 0; left = read_back(counter)) {
                counting_link<<<blocks, BLOCK>>>(arrays[0], arrays[1], items, left, counter);
                std::swap(arrays[0], arrays[1]);
            }
        };
    }
    return nullptr;
}
