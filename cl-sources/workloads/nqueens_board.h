// A board with queens in its first rows, and the serial search that completes it. The CUDA peers
// include this file too.

#define MAX_QUEENS 18

// The squares of the next row that are attacked, by direction. Those beside the board count as taken.
typedef struct {
    uint columns, rising, falling;
} Board;

static Board empty_board(uint queens) {
    Board board = {~0u << queens, 0, 0};
    return board;
}

static uint free_squares(Board board) {
    return ~(board.columns | board.rising | board.falling);
}

static Board with_queen(Board board, uint square) {
    Board next = {board.columns | square, (board.rising | square) << 1, (board.falling | square) >> 1};
    return next;
}

static uint nth_square(uint squares, uint n) {
    for (; n > 0; n--) squares &= squares - 1;
    return squares & -squares;
}

// In how many ways the board can be completed.
static uint completions(Board board) {
    Board boards[MAX_QUEENS];
    uint rests[MAX_QUEENS];
    uint count = board.columns == ~0u, untried = free_squares(board), top = 0;
    while (untried != 0) {
        uint square = untried & -untried;
        untried ^= square;
        Board next = with_queen(board, square);
        count += next.columns == ~0u;
        if (free_squares(next) != 0) {
            if (untried != 0) {
                boards[top] = board;
                rests[top++] = untried;
            }
            board = next;
            untried = free_squares(next);
        } else if (untried == 0 && top > 0) {
            board = boards[--top];
            untried = rests[top];
        }
    }
    return count;
}
