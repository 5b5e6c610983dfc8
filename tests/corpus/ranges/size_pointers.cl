// ndrange_2D and ndrange_3D take any pointer to sizes, not only an array of just that length.
//! checks 4*5 + 5*6 + 2*3 + 5*6*2
//! launches 4
#include "../check.h"

static void expect_range(global uint* checks, ndrange_t range, uint dimensions, size_t width) {
    enqueue_kernel(AT_ONCE, range, ^{ EXPECT(get_work_dim() * 100 + get_global_size(0), dimensions * 100 + width); });
}

static ndrange_t plane(const size_t sizes[2]) { return ndrange_2D(sizes); }

kernel void root(global uint* checks) {
    size_t sizes[] = {4, 5, 6, 2}, other[] = {2, 3};
    expect_range(checks, ndrange_2D(sizes), 2, 4);
    expect_range(checks, ndrange_2D(sizes + 1), 2, 5);
    expect_range(checks, plane(OPAQUE(1) ? other : sizes), 2, 2);
    expect_range(checks, ndrange_3D(&sizes[OPAQUE(1)]), 3, 5);
}
