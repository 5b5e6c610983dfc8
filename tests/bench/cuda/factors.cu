// factors.cl with CUDA dynamic parallelism, and with one host launch per level.

#include "levels.cuh"

struct Products {
    uint* ways;
    uint least, limit;

    // Counts a product, and returns how many factors can follow it.
    __device__ __forceinline__ uint visit(uint product) const {
        atomicAdd(&ways[product], 1u);
        return max(limit / product + 1, least) - least;
    }
};

__global__ void extend(Products products, uint parent, uint first, uint count) {
    if (thread_index() >= count) return;
    uint product = parent * (first + thread_index());
    if (uint factors = products.visit(product)) {
        extend<<<blocks_for(factors, BLOCK), min(factors, BLOCK), 0, cudaStreamFireAndForget>>>(
            products, product, products.least, factors);
    }
}

// Some factors of one product, for one warp.
struct Piece {
    static constexpr uint LENGTH = 256;
    uint parent, first, count;
};

__global__ void __launch_bounds__(BLOCK) extend_level(Products products, Frontier<Piece> pieces) {
    uint warp = thread_index() / WARP, lane = threadIdx.x % WARP;
    if (warp >= pieces.size) return;
    Piece piece = pieces.level == 0 ? Piece{1, 1, 1} : pieces.nodes[warp];
    for (uint done = 0; done < piece.count; done += WARP) {
        uint product = piece.parent * (piece.first + done + lane);
        uint factors = done + lane < piece.count ? products.visit(product) : 0;
        uint launchers = __ballot_sync(ALL_LANES, factors > 0);
        if (launchers == 0) continue;
        Piece* slots = pieces.append(blocks_for(factors, Piece::LENGTH));
        // The whole warp writes each lane's pieces, which may be thousands.
        for (; launchers != 0; launchers &= launchers - 1) {
            uint owner = __ffs(launchers) - 1;
            uint parent = __shfl_sync(ALL_LANES, product, owner), count = __shfl_sync(ALL_LANES, factors, owner);
            Piece* owners = (Piece*)__shfl_sync(ALL_LANES, (size_t)slots, owner);
            for (uint i = lane * Piece::LENGTH; i < count; i += WARP * Piece::LENGTH) {
                owners[i / Piece::LENGTH] = {parent, products.least + i, min(count - i, Piece::LENGTH)};
            }
        }
    }
}

std::function<void()> prepare(const Job& job) {
    Products products{job.arguments[0].buffer, job.arguments[1].word(), job.arguments[2].word()};
    if (job.variant == "cdp") {
        allow_pending_launches(products.limit / 8);
        return [=] { extend<<<1, 1>>>(products, 1, 1, 1); };
    }
    if (job.variant != "levels") return nullptr;
    Frontier<Piece> room(64 << 20);
    return [=] {
        for (Frontier<Piece> pieces = room.first(1); pieces.size > 0; pieces.advance()) {
            extend_level<<<blocks_for(pieces.size, BLOCK / WARP), BLOCK>>>(products, pieces);
        }
    };
}
