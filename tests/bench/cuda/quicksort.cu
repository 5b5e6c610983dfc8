// quicksort.cl with CUDA dynamic parallelism, and with all partitions of a level in one host launch.

#include "levels.cuh"

#define WORKLOAD_HEADER "quicksort_steps.h"
#include "opencl_c.cuh"

extern __shared__ uint shared_keys[];

__global__ void __launch_bounds__(GROUP) sort_short(Sort sort, Part part) {
    sort_in_group(sort, part, shared_keys);
}

__global__ void fill(uint* keys, uint count, uint key) {
    if (thread_index() < count) keys[thread_index()] = key;
}

__global__ void sort_halves(Sort sort, Part part, uint pivot);

__global__ void __launch_bounds__(GROUP) partition(Sort sort, Part part, uint pivot) {
    __shared__ Staging staging;
    partition_tile(sort, part, blockIdx.x, pivot, &staging);
    if (thread_index() != 0) return;
    sort_halves<<<1, 1, 0, cudaStreamTailLaunch>>>(sort, part, pivot);
    note_refusal();
}

__device__ void sort_part(Sort sort, Part part) {
    if (part.count > sort.cutoff) {
        partition<<<tiles_of(part), GROUP, 0, cudaStreamFireAndForget>>>(sort, part, median_of_three(sort, part));
    } else if (part.count > 0) {
        sort_short<<<1, GROUP, padded(part.count) * sizeof(uint), cudaStreamFireAndForget>>>(sort, part);
    }
    note_refusal();
}

__global__ void sort_halves(Sort sort, Part part, uint pivot) {
    Split split = take_split(sort, part);
    uint *equal = keys_of(sort, split.equal), count = split.equal.count;
    if (count == 1) {
        *equal = pivot;
    } else {
        fill<<<blocks_for(count, BLOCK), min(count, BLOCK), 0, cudaStreamFireAndForget>>>(equal, count, pivot);
    }
    sort_part(sort, split.less);
    sort_part(sort, split.greater);
}

__global__ void sort_whole(Sort sort, Part whole) {
    sort_part(sort, whole);
}

struct Tile {
    Part part;
    uint pivot, index;
};

// The short parts of all levels, which are sorted at the end.
struct Leaves {
    Part* parts;
    uint* count;
};

// A warp puts a part among the leaves, or its tiles into the next level.
__device__ __forceinline__ void plan_part(Sort sort, Part part, const Frontier<Tile>& tiles, Leaves leaves) {
    uint lane = threadIdx.x % WARP, first = 0;
    if (part.count > sort.cutoff) {
        if (lane == 0) first = atomicAdd(tiles.next_size, tiles_of(part));
        first = __shfl_sync(ALL_LANES, first, 0);
        uint pivot = median_of_three(sort, part);
        for (uint i = lane; i < tiles_of(part); i += WARP) tiles.next[first + i] = {part, pivot, i};
    } else if (part.count > 0 && lane == 0) {
        leaves.parts[atomicAdd(leaves.count, 1u)] = part;
    }
}

__global__ void plan_whole(Sort sort, Part whole, Frontier<Tile> tiles, Leaves leaves) {
    if (threadIdx.x == 0) *leaves.count = 0;
    plan_part(sort, whole, tiles, leaves);
}

// The block of each part's first tile plans its halves, a warp for each.
__global__ void plan_halves(Sort sort, Frontier<Tile> tiles, Leaves leaves) {
    __shared__ Split split;
    Tile tile = tiles.nodes[blockIdx.x];
    if (tile.index != 0) return;
    if (threadIdx.x == 0) split = take_split(sort, tile.part);
    __syncthreads();
    for (uint i = threadIdx.x; i < split.equal.count; i += blockDim.x) keys_of(sort, split.equal)[i] = tile.pivot;
    plan_part(sort, threadIdx.x < WARP ? split.less : split.greater, tiles, leaves);
}

__global__ void __launch_bounds__(GROUP) partition_level(Sort sort, const Tile* __restrict__ tiles) {
    __shared__ Staging staging;
    Tile tile = tiles[blockIdx.x];
    partition_tile(sort, tile.part, tile.index, tile.pivot, &staging);
}

__global__ void __launch_bounds__(GROUP) sort_leaves(Sort sort, const Part* __restrict__ parts) {
    sort_in_group(sort, parts[blockIdx.x], shared_keys);
}

std::function<void()> prepare(const Job& job) {
    const std::vector<Argument>& given = job.arguments;
    auto sort = [&] { return Sort{given[0].buffer, given[1].buffer, given[2].buffer, job.cutoff()}; };
    Part whole{0, given[3].word(), 0};
    if (job.variant == "cdp") {
        allow_pending_launches(1 << 17);
        return [=] { sort_whole<<<1, 1>>>(sort(), whole); };
    }
    if (job.variant != "levels") return nullptr;
    Frontier<Tile> room(whole.count / MIN_CUTOFF + 1);
    Leaves leaves{allocate<Part>(whole.count), allocate<uint>(1)};
    return [=] {
        Frontier<Tile> tiles = room.first(0);
        plan_whole<<<1, WARP>>>(sort(), whole, tiles, leaves);
        for (tiles.advance(); tiles.size > 0; tiles.advance()) {
            partition_level<<<tiles.size, GROUP>>>(sort(), tiles.nodes);
            plan_halves<<<tiles.size, 2 * WARP>>>(sort(), tiles, leaves);
        }
        // The cutoffs that are tried are powers of two.
        sort_leaves<<<read_back(leaves.count), GROUP, sort().cutoff * sizeof(uint)>>>(sort(), leaves.parts);
    };
}
