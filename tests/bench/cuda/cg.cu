// The steps of cg.cl as a CUDA Graph of many solves, which is launched again and again.

#include "levels.cuh"

#define kernel static
#define GROUP_MEMORY __shared__
#define WORKLOAD_HEADER "cg_steps.h"
#include "opencl_c.cuh"
#undef kernel

template <auto step, class... Arguments>
__global__ void as_kernel(Arguments... arguments) {
    step(arguments...);
}

// As in cg.rs.
constexpr uint ITERATIONS = 8;
// Enough steps in a graph to hide the cost of launching it.
constexpr uint SOLVES_PER_GRAPH = 100;

static cudaGraphExec_t record(const Job& job, cudaStream_t stream, float* work, uint solves) {
    uint n = job.items, groups = n / GROUP;
    float *x = work, *r = x + n, *p = r + n, *q = p + n, *scalars = q + n, *parts = scalars + n;
    auto dot = [&](float* a, float* b, uint slot) {
        bool is_whole = groups == 1;
        as_kernel<dot_parts><<<groups, GROUP, 0, stream>>>(a, b, is_whole ? scalars : parts, is_whole ? slot : 0);
        if (groups > 1) as_kernel<dot_total><<<1, GROUP, 0, stream>>>(parts, groups, scalars, slot);
    };
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (uint solve = 0; solve < solves; solve++) {
        as_kernel<begin><<<groups, GROUP, 0, stream>>>((float*)job.arguments[0].buffer, x, r, p);
        for (uint slot = 0; slot < 2 * ITERATIONS; slot += 2) {
            dot(r, r, slot);
            if (slot) as_kernel<xpay><<<groups, GROUP, 0, stream>>>(scalars, slot - 2, r, p);
            as_kernel<gemv><<<groups, GROUP, 0, stream>>>(p, q, n);
            dot(p, q, slot + 1);
            as_kernel<axpy><<<groups, GROUP, 0, stream>>>(scalars, slot, p, q, x, r);
        }
        as_kernel<tally><<<groups, GROUP, 0, stream>>>(x, (float*)job.arguments[1].buffer, job.arguments[2].buffer);
    }
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

std::function<void()> prepare(const Job& job) {
    if (job.variant == "graph") {
        cudaStream_t stream;
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        uint solves = job.arguments[3].word();
        float* work = allocate<float>(size_t(6) * job.items);
        cudaGraphExec_t many = record(job, stream, work, SOLVES_PER_GRAPH), one = record(job, stream, work, 1);
        return [=] {
            for (uint i = 0; i < solves / SOLVES_PER_GRAPH; i++) CHECK(cudaGraphLaunch(many, stream));
            for (uint i = 0; i < solves % SOLVES_PER_GRAPH; i++) CHECK(cudaGraphLaunch(one, stream));
        };
    }
    return nullptr;
}
