// nqueens.cl with CUDA dynamic parallelism, with one host launch per row, and flattened by hand.

#include "levels.cuh"

#define WORKLOAD_HEADER "nqueens_board.h"
#include "opencl_c.cuh"

struct Search {
    uint* solutions;
    uint cutoff;

    __device__ __forceinline__ uint visit(Board board, uint row) const {
        if (row < cutoff) return __popc(free_squares(board));
        if (uint count = completions(board)) atomicAdd(solutions, count);
        return 0;
    }

    __device__ __forceinline__ Board child(Board board, uint index) const {
        return with_queen(board, nth_square(free_squares(board), index));
    }
};

__global__ void place(Search search, Board parent, uint row) {
    Board board = row == 0 ? parent : search.child(parent, threadIdx.x);
    if (uint children = search.visit(board, row)) {
        place<<<1, children, 0, cudaStreamFireAndForget>>>(search, board, row + 1);
        note_refusal();
    }
}

// A thread takes another board as soon as it is done, so a warp never waits for its longest search.
// The stacks are in shared memory.
__global__ void __launch_bounds__(BLOCK) complete_all(uint* solutions, Frontier<Board> frontier) {
    extern __shared__ uint4 stacks[];
    uint4 *bottom = stacks + threadIdx.x, *top = bottom;
    uint count = 0, untried = 0;
    Board board;
    for (;;) {
        if (untried == 0 && top != bottom) {
            uint4 saved = *(top -= BLOCK);
            board = {saved.x, saved.y, saved.z};
            untried = saved.w;
        } else if (untried == 0) {
            uint taken = atomicAdd(frontier.next_size, 1u);
            if (taken >= frontier.size) break;
            board = frontier.nodes[taken];
            untried = free_squares(board);
        }
        uint square = untried & -untried;
        untried ^= square;
        Board next = with_queen(board, square);
        count += next.columns == ~0u;
        if (square != 0 && free_squares(next) != 0) {
            if (untried != 0) {
                *top = make_uint4(board.columns, board.rising, board.falling, untried);
                top += BLOCK;
            }
            board = next;
            untried = free_squares(next);
        }
    }
    atomicAdd(solutions, count);
}

std::function<void()> prepare(const Job& job) {
    uint *solutions = job.arguments[0].buffer, queens = job.arguments[1].word();
    Board empty{~0u << queens, 0, 0};
    if (job.variant == "cdp") {
        allow_pending_launches(1 << 18);
        return [=, &job] { place<<<1, 1>>>(Search{solutions, job.cutoff()}, empty, 0); };
    }
    Frontier<Board> room(64 << 20);
    if (job.variant == "levels") {
        return [=, &job] { visit_levels(Search{solutions, job.cutoff()}, empty, room); };
    }
    if (job.variant == "flattened") {
        uint blocks = 8 * multiprocessors();
        return [=, &job] {
            Frontier<Board> boards = visit_levels(Search{solutions, job.cutoff()}, empty, room, job.cutoff());
            complete_all<<<blocks, BLOCK, (queens - job.cutoff() - 1) * BLOCK * sizeof(uint4)>>>(solutions, boards);
        };
    }
    return nullptr;
}
