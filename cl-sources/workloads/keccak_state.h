// A node whose value is a whole Keccak state, which takes 50 registers before any work is done on
// it. The CUDA peers include this file too.

#define BRANCHES 4
#define SUMS 1024

typedef struct {
    ulong lanes[25];
} State;

constant ulong ROUND_CONSTANTS[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};
constant ulong ROTATIONS[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};

// Keccak-f[1600].
static State permute(State state) {
    for (uint round = 0; round < 24; round++) {
        ulong parities[5] = {0}, moved[25];
#pragma unroll
        for (uint i = 0; i < 25; i++) parities[i % 5] ^= state.lanes[i];
#pragma unroll
        for (uint i = 0; i < 25; i++) {
            uint x = i % 5, y = i / 5;
            ulong lane = state.lanes[i] ^ parities[(x + 4) % 5] ^ rotate(parities[(x + 1) % 5], 1ul);
            moved[(2 * x + 3 * y) % 5 * 5 + y] = rotate(lane, ROTATIONS[i]);
        }
#pragma unroll
        for (uint i = 0; i < 25; i++) {
            uint row = i / 5 * 5;
            state.lanes[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
        }
        state.lanes[0] ^= ROUND_CONSTANTS[round];
    }
    return state;
}

static State child_state(State parent, uint index) {
    parent.lanes[0] ^= index;
    return permute(parent);
}

static void add_leaf(global uint* sums, State leaf) {
    atomic_add(&sums[leaf.lanes[0] % SUMS], (uint)leaf.lanes[24]);
}
