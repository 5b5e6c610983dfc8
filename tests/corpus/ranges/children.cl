// 1D to 3D children with offsets and non-uniform groups, with and without a barrier.
//! arg visits = uint[165]
//! expect visits = 2x165
//! checks 2 * 30 * (12 + 13 + 35 + 105)
//! launches 2 * 4
#include "../check.h"
#include "geometry.h"

static void launch(global uint* checks, global uint* visits, Geometry shape) {
    ndrange_t range;
    if (shape.dimensions == 1) range = ndrange_1D(shape.offset[0], shape.global_size[0], shape.local_size[0]);
    else if (shape.dimensions == 2) range = ndrange_2D(shape.offset, shape.global_size, shape.local_size);
    else range = ndrange_3D(shape.offset, shape.global_size, shape.local_size);
    enqueue_kernel(AT_ONCE, range, ^{ expect_geometry(checks, visits, shape); });
    enqueue_kernel(AT_ONCE, range, ^{
        barrier(CLK_GLOBAL_MEM_FENCE);
        expect_geometry(checks, visits, shape);
    });
}

kernel void root(global uint* checks, global uint* visits) {
    const Geometry shapes[] = {
        {1, {0, 0, 0}, {12, 1, 1}, {4, 1, 1}},
        {1, {1UL << 33, 0, 0}, {13, 1, 1}, {5, 1, 1}},
        {2, {3, 1000, 0}, {7, 5, 1}, {4, 2, 1}},
        {3, {1, 20, 300}, {5, 7, 3}, {2, 3, 2}},
    };
    for (int i = 0; i < 4; i++) {
        launch(checks, visits, shapes[i]);
        visits += shapes[i].global_size[0] * shapes[i].global_size[1] * shapes[i].global_size[2];
    }
}
