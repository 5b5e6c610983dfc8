// child.cl with a root that leaves the size of its child for the host to read.

#include "levels.cuh"

#define WORKLOAD_HEADER "child_items.h"
#include "opencl_c.cuh"

__global__ void root(uint* size, uint items) {
    *size = items;
}

__global__ void __launch_bounds__(BLOCK) compute(uint* words, uint factor, uint items) {
    if (thread_index() < items) compute_item(words, factor);
}

__global__ void __launch_bounds__(BLOCK) memory(uint* words, uint factor, uint items) {
    if (thread_index() < items) memory_item(words, factor);
}

std::function<void()> prepare(const Job& job) {
    if (job.variant != "levels") return nullptr;
    uint *words = job.arguments[0].buffer, factor = job.arguments[1].word(), items = job.arguments[2].word();
    uint* size = allocate<uint>(1);
    auto child = job.kernel == "compute" ? compute : memory;
    return [=] {
        root<<<1, 1>>>(size, items);
        uint count = read_back(size);
        child<<<blocks_for(count, BLOCK), BLOCK>>>(words, factor, count);
    };
}
