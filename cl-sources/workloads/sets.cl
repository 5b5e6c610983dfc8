// Adds to every element of every member of a buffer set, in one launch.

#include "sets_tile.h"

kernel void add(global float* global* arrays, global const uint* lengths, global const uint2* tiles,
                float by) {
    uint2 tile = tiles[get_global_id(1)];
    add_to_tile(arrays[tile.x], lengths[tile.x], tile.y, get_global_id(0), by);
}
