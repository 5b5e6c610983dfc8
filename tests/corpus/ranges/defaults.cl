// Ranges without a group size or offset, ranges as values, and ranges with no work-items.
//! arg visits = uint[397]
//! expect visits = 1x397
//! checks 30 * (257 + 33*2 + 3*4*5 + 4*3 + 2) + 3
#include "../check.h"
#include "geometry.h"

static void launch(global uint* checks, global uint* visits, ndrange_t range, uint dimensions, uint3 size) {
    enqueue_kernel(AT_ONCE, range, ^{
        Geometry shape = {dimensions, {0, 0, 0}, {size.x, size.y, size.z}};
        for (int axis = 0; axis < 3; axis++) shape.local_size[axis] = get_enqueued_local_size(axis);
        expect_geometry(checks, visits, shape);
    });
}

kernel void root(global uint* checks, global uint* visits) {
    ndrange_t ranges[] = {
        ndrange_1D(257),
        ndrange_2D(SIZES(33, 2)),
        ndrange_3D(SIZES(3, 4, 5)),
        ndrange_2D(SIZES(4, 3), SIZES(2, 3)),
    };
    uint3 sizes[] = {(uint3)(257, 1, 1), (uint3)(33, 2, 1), (uint3)(3, 4, 5), (uint3)(4, 3, 1)};
    for (int i = 0; i < OPAQUE(4); i++) {
        launch(checks, visits, ranges[i], i == 3 ? 2 : i + 1, sizes[i]);
        visits += sizes[i].x * sizes[i].y * sizes[i].z;
    }

    ndrange_t captured = ndrange_3D(SIZES(1, 1, 2), SIZES(1, 1, 1));
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ launch(checks, visits, captured, 3, (uint3)(1, 1, 2)); });

    size_t none = OPAQUE(0);
    EXPECT(enqueue_kernel(AT_ONCE, ndrange_1D(none), ^{ UNREACHED(); }), CLK_SUCCESS);
    EXPECT(enqueue_kernel(AFTER_KERNEL, ndrange_2D(SIZES(5, none)), ^{ UNREACHED(); }), CLK_SUCCESS);
    EXPECT(enqueue_kernel(AFTER_GROUP, ndrange_1D(none, 4), ^{ UNREACHED(); }), CLK_SUCCESS);
}
