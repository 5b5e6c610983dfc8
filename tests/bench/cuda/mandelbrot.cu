// mandelbrot.cl with CUDA dynamic parallelism, and with one host launch per size of tile.

#include "levels.cuh"

#define WORKLOAD_HEADER "mandelbrot_pixels.h"
#include "opencl_c.cuh"

constexpr uint MIXED = ~0u;
// The side of a block of pixels.
constexpr uint PATCH = 16;

// The dwell of the whole border, or MIXED. The whole block calls it.
__device__ __forceinline__ uint common_dwell(Picture picture, Tile tile) {
    __shared__ uint first;
    uint2 dwells = border_dwells(picture, tile);
    if (threadIdx.x == 0) first = dwells.x;
    __syncthreads();
    return __syncthreads_and(dwells.x >= first && dwells.y <= first) ? first : MIXED;
}

__global__ void fill_tile(Picture picture, Tile tile, uint steps) {
    fill_pixel(picture, tile, thread_index(), blockIdx.y * blockDim.y + threadIdx.y, steps);
}

__global__ void compute_tile(Picture picture, Tile tile) {
    compute_pixel(picture, tile, thread_index(), blockIdx.y * blockDim.y + threadIdx.y);
}

__global__ void examine(Picture picture, Tile first, uint cutoff) {
    Tile tile = tile_of_group(first);
    uint steps = common_dwell(picture, tile);
    if (threadIdx.x != 0) return;
    uint patch = min(tile.side, PATCH);
    dim3 blocks(tile.side / patch, tile.side / patch), threads(patch, patch);
    if (steps != MIXED) {
        fill_tile<<<blocks, threads, 0, cudaStreamFireAndForget>>>(picture, tile, steps);
    } else if (tile.side > cutoff) {
        tile.side /= DIVISIONS;
        examine<<<dim3(DIVISIONS, DIVISIONS), GROUP, 0, cudaStreamFireAndForget>>>(picture, tile, cutoff);
    } else {
        compute_tile<<<blocks, threads, 0, cudaStreamFireAndForget>>>(picture, tile);
    }
    note_refusal();
}

// The part `index` of the frontier's tiles, each of which has `divisions` rows and columns of parts.
__device__ __forceinline__ Tile part_of(const Frontier<uint2>& tiles, uint divisions, uint side, uint index) {
    uint2 corner = tiles.level == 0 ? make_uint2(0, 0) : tiles.nodes[index / divisions / divisions];
    return {corner.x + index % divisions * side, corner.y + index / divisions % divisions * side, side};
}

// A block fills its tile at once, or leaves it to the next level.
__global__ void examine_level(Picture picture, Frontier<uint2> tiles, uint divisions, uint side) {
    Tile tile = part_of(tiles, divisions, side, blockIdx.x);
    uint steps = common_dwell(picture, tile), shift = __ffs(side) - 1;
    if (steps != MIXED) {
        for (uint i = threadIdx.x; i < side * side; i += GROUP) fill_pixel(picture, tile, i & (side - 1), i >> shift, steps);
    } else if (threadIdx.x == 0) {
        tiles.next[atomicAdd(tiles.next_size, 1u)] = make_uint2(tile.x, tile.y);
    }
}

__global__ void compute_level(Picture picture, Frontier<uint2> tiles, uint divisions) {
    compute_pixel(picture, part_of(tiles, divisions, blockDim.x, blockIdx.x), threadIdx.x, threadIdx.y);
}

std::function<void()> prepare(const Job& job) {
    uint side = job.arguments[1].word(), first_side = std::min(side, FIRST_TILE), across = side / first_side;
    Picture picture{job.arguments[0].buffer, side, job.arguments[2].word(), 2.0f / side};
    if (job.variant == "cdp") {
        allow_pending_launches(1 << 18);
        return [=, &job] { examine<<<dim3(across, across), GROUP>>>(picture, Tile{0, 0, first_side}, job.cutoff()); };
    }
    if (job.variant != "levels") return nullptr;
    Frontier<uint2> room(side * side / 4);
    return [=, &job] {
        Frontier<uint2> tiles = room.first(1);
        uint tile_side = side;
        do {
            uint divisions = tiles.level == 0 ? across : DIVISIONS;
            tile_side /= divisions;
            examine_level<<<tiles.size * divisions * divisions, GROUP>>>(picture, tiles, divisions, tile_side);
            tiles.advance();
            if (tiles.size == 0) return;
        } while (tile_side > job.cutoff());
        uint patch = std::min(tile_side, PATCH), divisions = tile_side / patch;
        compute_level<<<tiles.size * divisions * divisions, dim3(patch, patch)>>>(picture, tiles, divisions);
    };
}
