// Compute-bound and uneven: each work-item steps a linear congruential generator, as often as
// `rounds` says for its block.

#define BLOCK 1024

kernel void advance(global uint* states, global const uint* rounds, uint factor) {
    uint state = get_global_id(0);
    for (uint left = rounds[get_global_id(0) / BLOCK]; left > 0; left--) state = state * factor + 1;
    states[get_global_id(0)] = state;
}
