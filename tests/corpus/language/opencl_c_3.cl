// An OpenCL C 3.0 source, with a define and a header found through an include folder.
//! std CL3.0
//! define WIDTH=6
//! include headers
//! runs 1
//! checks 6 + 2
#include "../check.h"
#include <scaling.h>

#if !defined(__opencl_c_device_enqueue) || !defined(__opencl_c_generic_address_space)
#error "the optional features that device enqueue needs must be on"
#endif

uint visits;

kernel void root(global uint* checks) {
    EXPECT(__OPENCL_C_VERSION__, 300);
    enqueue_kernel(AT_ONCE, ndrange_1D(WIDTH, WIDTH), ^{
        EXPECT(scaled(work_group_reduce_add(1)), 18);
        if (atomic_inc(&visits) == 0) enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ EXPECT(visits, WIDTH); });
    });
}
