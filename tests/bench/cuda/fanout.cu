// fanout.cl with CUDA dynamic parallelism, flattened by hand, and with a list of the squares whose
// length the host reads.

#include "levels.cuh"

constexpr uint TILE_X = 32, TILE_Y = 8;

__global__ void square(uint* cells, uint side) {
    uint x = blockIdx.x * TILE_X + threadIdx.x, y = blockIdx.y * TILE_Y + threadIdx.y;
    if (x < side && y < side) atomicAdd(&cells[y * 256 + x], 1u);
}

__global__ void launch_squares(uint* cells, const uint* sides, uint children) {
    for (uint child = 0; child < children; child++) {
        uint side = sides[threadIdx.x * children + child];
        dim3 tiles(blocks_for(side, TILE_X), blocks_for(side, TILE_Y));
        square<<<tiles, dim3(TILE_X, TILE_Y), 0, cudaStreamFireAndForget>>>(cells, side);
    }
}

// One block walks over each square.
__global__ void all_squares(uint* cells, const uint* __restrict__ sides) {
    uint side = sides[blockIdx.x];
    for (uint y = threadIdx.y; y < side; y += TILE_Y) {
        for (uint x = threadIdx.x; x < side; x += TILE_X) atomicAdd(&cells[y * 256 + x], 1u);
    }
}

__global__ void list_squares(const uint* __restrict__ sides, uint children, Frontier<uint> squares) {
    uint* slots = squares.append(threadIdx.x < squares.size ? children : 0);
    if (threadIdx.x >= squares.size) return;
    for (uint child = 0; child < children; child++) slots[child] = sides[threadIdx.x * children + child];
}

std::function<void()> prepare(const Job& job) {
    uint* cells = job.arguments[0].buffer;
    const uint* sides = job.arguments[1].buffer;
    uint items = job.items, children = job.arguments[2].word();
    if (job.variant == "cdp") {
        allow_pending_launches(size_t(2) * items * children);
        return [=] { launch_squares<<<1, items>>>(cells, sides, children); };
    }
    if (job.variant == "flattened") {
        return [=] { all_squares<<<items * children, dim3(TILE_X, TILE_Y)>>>(cells, sides); };
    }
    if (job.variant != "levels") return nullptr;
    Frontier<uint> room(items * children);
    return [=] {
        Frontier<uint> squares = room.first(items);
        list_squares<<<1, WARP>>>(sides, children, squares);
        squares.advance();
        all_squares<<<squares.size, dim3(TILE_X, TILE_Y)>>>(cells, squares.nodes);
    };
}
