// The root's own 3D range has an offset and non-uniform groups, and a child does not inherit it.
//! global 5 4 3
//! local 2 3 2
//! offset 7 0 9
//! arg visits = uint[62]
//! expect visits = 1x60 60 60
//! checks 30 * (60 + 60*2)
//! launches 60
//! foreign
//! exclude llvm15-O2: its translator rejects `freeze`
#include "../check.h"
#include "geometry.h"

kernel void root(global uint* checks, global uint* visits) {
    expect_geometry(checks, visits, (Geometry){3, {7, 0, 9}, {5, 4, 3}, {2, 3, 2}});
    enqueue_kernel(AFTER_GROUP, ndrange_1D(2, 1), ^{
        expect_geometry(checks, visits + 60, (Geometry){1, {0, 0, 0}, {2, 1, 1}, {1, 1, 1}});
    });
}
