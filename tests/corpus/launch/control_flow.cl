// Launches under divergent branches, switches, nested loops, gotos and early returns.
//! global 12
//! local 4
//! arg hits = uint[6]
//! expect hits = 4 8 4 220 36 30
//! launches 16 + 220 + 36 + 6
//! foreign
//! exclude llvm15-O2: its translator rejects 2-bit integers
#include "../check.h"

static void add_later(global uint* cell, uint amount) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ atomic_add(cell, amount); });
}

kernel void unused(global uint* hits) { add_later(hits, 1000); }

kernel void root(global uint* hits) {
    uint id = get_global_id(0);
    switch (id % 3) {
    case 0: add_later(hits, 1); // falls through
    case 1: add_later(hits + 1, 1); break;
    default: add_later(hits + 2, 1);
    }
    // One launch for each pair inner < outer < id: 12 choose 3 in all.
    for (uint outer = 0; outer < id; outer++) {
        for (uint inner = 0;; inner++) {
            if (inner == outer) break;
            add_later(hits + 3, 1);
        }
    }
    uint remaining = 3;
again:
    add_later(hits + 4, 1);
    if (--remaining) goto again;
    if (id % 2) return;
    add_later(hits + 5, id);
}
