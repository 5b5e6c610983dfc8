// Counts the ways to place queens so that none attacks another. In the first `cutoff` rows a board
// launches one work-item per free square; after them a work-item searches by itself.

#include "nqueens_board.h"

static void place(global uint* solutions, Board board, uint rows_to_launch) {
    if (rows_to_launch == 0) {
        uint count = completions(board);
        if (count > 0) atomic_add(solutions, count);
        return;
    }
    uint squares = free_squares(board);
    if (squares == 0) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(popcount(squares)), ^{
        place(solutions, with_queen(board, nth_square(squares, get_global_id(0))), rows_to_launch - 1);
    });
}

kernel void nqueens(global uint* solutions, uint queens, uint cutoff) {
    place(solutions, empty_board(queens), cutoff);
}
