// uts.cl three ways: CUDA dynamic parallelism, one host launch per level, and one cooperative
// kernel with a grid barrier per level.

#include <cooperative_groups.h>

#include "levels.cuh"

#define WORKLOAD_HEADER "uts_node.h"
#include "opencl_c.cuh"

struct Binomial {
    // The widest level that there is room for.
    static constexpr uint CAPACITY = 1 << 20;
    // Its levels are narrow and many, and a grid barrier costs more with more blocks.
    static constexpr int MAX_BLOCKS_PER_SM = 1;
    uint root_children, inner_children, threshold;

    __device__ uint children(Digest node, uint level) const {
        return level == 0 ? root_children : binomial_children(node, inner_children, threshold);
    }
};

struct Geometric {
    static constexpr uint CAPACITY = 80 << 20;
    static constexpr int MAX_BLOCKS_PER_SM = 8;
    uint depth;
    double log_ratio;

    __device__ uint children(Digest node, uint level) const {
        return geometric_children(node, depth - level, log_ratio);
    }
};

template <class Shape>
struct Search {
    uint *counts, *goals;
    uint seed;
    Shape shape;

    // Counts what there is to count at a node, and returns its number of children.
    __device__ __forceinline__ uint visit(Digest node, uint level) const {
        if (level > 0 && is_goal(node)) atomicAdd(goals, 1u);
        uint children = shape.children(node, level);
        if (children > 0) atomicAdd(&counts[node.b % COUNTERS], children);
        return children;
    }
};

// Visits the `count` children of `parent`, or at level 0 the root.
template <class Shape>
__global__ void recurse(Search<Shape> search, Digest parent, uint count, uint level) {
    uint index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    Digest node = level == 0 ? root_node(search.seed) : child_node(parent, index);
    uint children = search.visit(node, level);
    if (children == 0) return;
    recurse<Shape><<<blocks_for(children, BLOCK), min(children, BLOCK), 0, cudaStreamFireAndForget>>>(
        search, node, children, level + 1);
}

// A node that is yet to be hashed. With one thread for each, every lane has the same work.
struct __align__(8) Pending {
    Digest parent;
    uint index;
};

// The level being read and the one being written. Of the three sizes, the third is being cleared.
struct Levels {
    Pending *even, *odd;
    uint* sizes;

    __device__ Pending* nodes(uint level) const { return level % 2 ? odd : even; }
    __host__ __device__ uint* size(uint level) const { return sizes + level % 3; }
};

template <class Shape>
__global__ void start(Search<Shape> search, Levels levels) {
    Digest root = root_node(search.seed);
    if (threadIdx.x == 0) {
        *levels.size(1) = search.visit(root, 0);
        *levels.size(2) = 0;
    }
    uint children = search.shape.children(root, 0);
    for (uint i = threadIdx.x; i < children; i += blockDim.x) levels.nodes(1)[i] = {root, i};
}

template <class Shape>
__device__ __forceinline__ void expand(const Search<Shape>& search, const Levels& levels, uint level, uint size) {
    if (blockIdx.x == 0 && threadIdx.x == 0) *levels.size(level + 2) = 0;
    // Neighbouring warps are in different blocks, so a narrow level spreads over all multiprocessors.
    uint warp = threadIdx.x / WARP * gridDim.x + blockIdx.x;
    for (uint first = warp * WARP; first < size; first += gridDim.x * blockDim.x) {
        uint slot = first + threadIdx.x % WARP, children = 0;
        Digest node{};
        if (slot < size) {
            Pending pending = levels.nodes(level)[slot];
            node = child_node(pending.parent, pending.index);
            children = search.visit(node, level);
        }
        uint next = reserve(levels.size(level + 1), children);
        if (next + children > Shape::CAPACITY) __trap();
        for (uint i = 0; i < children; i++) levels.nodes(level + 1)[next + i] = {node, i};
    }
}

template <class Shape>
__global__ void __launch_bounds__(BLOCK) one_level(Search<Shape> search, Levels levels, uint level, uint size) {
    expand(search, levels, level, size);
}

template <class Shape>
__global__ void __launch_bounds__(BLOCK) all_levels(Search<Shape> search, Levels levels) {
    for (uint level = 1;; level++) {
        uint size = __ldcg(levels.size(level));
        if (size == 0) return;
        expand(search, levels, level, size);
        cooperative_groups::this_grid().sync();
    }
}

template <class Shape>
std::function<void()> prepare_search(const Job& job, Shape shape) {
    Search<Shape> search{job.arguments[0].buffer, job.arguments[1].buffer, job.arguments[2].word(), shape};
    if (job.variant == "cdp") {
        allow_pending_launches(1 << 19);
        return [=] { recurse<Shape><<<1, 1>>>(search, Digest{}, 1, 0); };
    }

    Levels levels{allocate<Pending>(Shape::CAPACITY), allocate<Pending>(Shape::CAPACITY), allocate<uint>(3)};
    uint processors = multiprocessors();
    if (job.variant == "levels") {
        return [=] {
            start<Shape><<<1, BLOCK>>>(search, levels);
            for (uint level = 1; uint size = read_back(levels.size(level)); level++) {
                one_level<Shape><<<std::max(blocks_for(size, BLOCK), processors), BLOCK>>>(search, levels, level, size);
            }
        };
    }
    if (job.variant == "cooperative") {
        int resident;
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, all_levels<Shape>, BLOCK, 0));
        uint blocks = processors * std::min(resident, int(Shape::MAX_BLOCKS_PER_SM));
        return [=]() mutable {
            start<Shape><<<1, BLOCK>>>(search, levels);
            void* arguments[] = {&search, &levels};
            CHECK(cudaLaunchCooperativeKernel((void*)all_levels<Shape>, blocks, BLOCK, arguments));
        };
    }
    return nullptr;
}

std::function<void()> prepare(const Job& job) {
    const std::vector<Argument>& given = job.arguments;
    if (job.kernel == "uts_binomial") return prepare_search(job, Binomial{given[3].word(), given[4].word(), given[5].word()});
    return prepare_search(job, Geometric{given[3].word(), given[4].real()});
}
