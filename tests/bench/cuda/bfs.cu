// bfs.cl three ways: CUDA dynamic parallelism, host launches for each level, and one cooperative
// kernel with grid barriers.

#include <cooperative_groups.h>

#include "levels.cuh"

#define WORKLOAD_HEADER "bfs_graph.h"
#include "opencl_c.cuh"

// Some neighbours of one vertex.
struct Edges {
    uint first, count;
};

// Visits the neighbours of the vertex found at `index` if they are few; otherwise returns them.
__device__ __forceinline__ Edges expand(Graph graph, uint index, uint distance) {
    uint vertex = graph.found[index], first = graph.starts[vertex], degree = graph.starts[vertex + 1] - first;
    if (degree > graph.cutoff) return {first, degree};
    for (uint i = 0; i < degree; i++) visit(graph, graph.neighbours[first + i], distance);
    return {0, 0};
}

__global__ void visit_neighbours(Graph graph, Edges edges, uint distance) {
    if (thread_index() < edges.count) visit(graph, graph.neighbours[edges.first + thread_index()], distance);
}

__global__ void launching_level(Graph graph, uint begin, uint end, uint distance) {
    if (begin + thread_index() >= end) return;
    Edges edges = expand(graph, begin + thread_index(), distance);
    if (edges.count > 0) {
        visit_neighbours<<<blocks_for(edges.count, BLOCK), min(edges.count, BLOCK), 0, cudaStreamFireAndForget>>>(
            graph, edges, distance);
        note_refusal();
    }
}

__global__ void search_level(Graph graph, uint begin, uint distance) {
    uint end = *graph.found_count;
    if (end == begin) return;
    launching_level<<<blocks_for(end - begin, BLOCK), BLOCK, 0, cudaStreamFireAndForget>>>(graph, begin, end, distance);
    // A tail launch starts after all that this grid has launched.
    search_level<<<1, 1, 0, cudaStreamTailLaunch>>>(graph, end, distance + 1);
}

// Long lists of neighbours are cut into pieces, each for one warp.
struct Pieces {
    static constexpr uint LENGTH = 256;
    Edges* edges;
    // One for odd distances and one for even ones, so that the other can be cleared.
    uint* counts;
};

__global__ void start(Graph graph, Pieces pieces, uint source) {
    if (pieces.counts) pieces.counts[1] = 0;
    visit(graph, source, 0);
}

// Neighbouring warps are in different blocks, so a narrow level spreads over all multiprocessors.
__device__ __forceinline__ uint spread_warp() {
    return threadIdx.x / WARP * gridDim.x + blockIdx.x;
}

__device__ __forceinline__ void expand_level(Graph graph, Pieces pieces, uint begin, uint end, uint distance) {
    if (thread_index() == 0) pieces.counts[(distance + 1) % 2] = 0;
    for (uint index = begin + spread_warp() * WARP + threadIdx.x % WARP; index < end; index += gridDim.x * BLOCK) {
        Edges edges = expand(graph, index, distance);
        if (edges.count == 0) continue;
        Edges* piece = pieces.edges + atomicAdd(&pieces.counts[distance % 2], blocks_for(edges.count, Pieces::LENGTH));
        for (uint done = 0; done < edges.count; done += Pieces::LENGTH) {
            *piece++ = {edges.first + done, min(edges.count - done, Pieces::LENGTH)};
        }
    }
}

__device__ __forceinline__ void visit_pieces(Graph graph, Pieces pieces, uint distance) {
    uint count = pieces.counts[distance % 2];
    for (uint piece = spread_warp(); piece < count; piece += gridDim.x * BLOCK / WARP) {
        Edges edges = pieces.edges[piece];
        for (uint i = threadIdx.x % WARP; i < edges.count; i += WARP) visit(graph, graph.neighbours[edges.first + i], distance);
    }
}

__global__ void __launch_bounds__(BLOCK) one_level(Graph graph, Pieces pieces, uint begin, uint end, uint distance) {
    expand_level(graph, pieces, begin, end, distance);
}

__global__ void __launch_bounds__(BLOCK) one_levels_pieces(Graph graph, Pieces pieces, uint distance) {
    visit_pieces(graph, pieces, distance);
}

__global__ void __launch_bounds__(BLOCK) all_levels(Graph graph, Pieces pieces, bool has_pieces) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (uint begin = 0, distance = 1;; distance++) {
        uint end = __ldcg(graph.found_count);
        if (end == begin) return;
        // No block may add a vertex before all have read their number.
        grid.sync();
        expand_level(graph, pieces, begin, end, distance);
        grid.sync();
        if (has_pieces) {
            visit_pieces(graph, pieces, distance);
            grid.sync();
        }
        begin = end;
    }
}

std::function<void()> prepare(const Job& job) {
    const std::vector<Argument>& given = job.arguments;
    auto graph = [&] {
        return Graph{given[0].buffer, given[1].buffer, given[2].buffer, given[3].buffer, given[4].buffer, job.cutoff()};
    };
    uint source = given[5].word();
    if (job.variant == "cdp") {
        allow_pending_launches(1 << 18);
        return [=] {
            start<<<1, 1>>>(graph(), Pieces{}, source);
            search_level<<<1, 1>>>(graph(), 0, 1);
        };
    }

    const std::vector<uint>& starts = given[0].initial;
    uint max_degree = 0, processors = multiprocessors();
    for (size_t vertex = 1; vertex < starts.size(); vertex++) max_degree = std::max(max_degree, starts[vertex] - starts[vertex - 1]);
    Pieces pieces{allocate<Edges>(starts.size() + starts.back() / Pieces::LENGTH), allocate<uint>(2)};
    if (job.variant == "levels") {
        return [=] {
            start<<<1, 1>>>(graph(), pieces, source);
            for (uint begin = 0, end = 1, distance = 1; begin < end; distance++) {
                one_level<<<blocks_for(end - begin, end - begin < processors * BLOCK ? 4 * WARP : BLOCK), BLOCK>>>(
                    graph(), pieces, begin, end, distance);
                if (max_degree > graph().cutoff) one_levels_pieces<<<8 * processors, BLOCK>>>(graph(), pieces, distance);
                begin = end;
                end = read_back(graph().found_count);
            }
        };
    }
    if (job.variant == "cooperative") {
        int resident;
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, all_levels, BLOCK, 0));
        return [=]() mutable {
            Graph searched = graph();
            bool has_pieces = max_degree > searched.cutoff;
            start<<<1, 1>>>(searched, pieces, source);
            // A graph without hubs has narrow levels, and a grid barrier costs more with more blocks.
            void* arguments[] = {&searched, &pieces, &has_pieces};
            CHECK(cudaLaunchCooperativeKernel((void*)all_levels, processors * (has_pieces ? resident : 1), BLOCK, arguments));
        };
    }
    return nullptr;
}
