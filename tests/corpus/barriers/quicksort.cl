// Quicksort: a group partitions a span into the other buffer, then launches both sides.
// The input is the permutation i * 73 mod 211, so the result is 0 to 210.
//! arg keys = uint[211]
//! arg spare = uint[211]
//! arg sorted = uint[211]
//! expect sorted = 0..211
#include "../check.h"

static void sort(global uint* from, global uint* to, global uint* sorted, uint begin, uint end) {
    if (begin == end) return;
    enqueue_kernel(AFTER_GROUP, ndrange_1D(8, 8), ^(local void* memory) {
        local uint* edges = memory;
        uint id = get_local_id(0), pivot = from[begin];
        if (id < 2) edges[id] = id ? end - 1 : begin;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = begin + 1 + id; i < end; i += 8) {
            to[from[i] < pivot ? atomic_inc(edges) : atomic_dec(edges + 1)] = from[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        uint middle = edges[0];
        if (id == 0) sort(to, from, sorted, begin, middle);
        if (id == 3) sorted[middle] = pivot;
        if (id == 7) sort(to, from, sorted, middle + 1, end);
    }, 8u);
}

kernel void root(global uint* keys, global uint* spare, global uint* sorted) {
    for (uint i = 0; i < 211; i++) keys[i] = (i + 1) * 73 % 211;
    sort(keys, spare, sorted, 0, 211);
}
