// Double arithmetic, captured and across a barrier, and half as a storage format with each rounding.
//! arg tenth = double 0.1
//! arg results = double[2]
//! arg halves = ushort[] 15360 49152 14336 31743 0x12
//! expect results = 0.30000000000000004 1e300
//! expect halves = 15360 49152 14336 31743 15360 15361 15360 48129 16384 50176 15360 0 15360 49152 14336 0
//! checks 15
//! foreign
#include "../check.h"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void root(global uint* checks, double tenth, global double* results, global ushort* halves) {
    char padding = 1;
    double3 point = (double3)(tenth, 2, 1e300);
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        double sum = tenth + 0.2;
        barrier(CLK_GLOBAL_MEM_FENCE);
        vstore2((double2)(sum, point.z * padding), 0, results);
        EXPECT(as_ulong(tenth), 0x3fb999999999999aUL);
        EXPECT(as_ulong(sqrt(point.y)), 0x3ff6a09e667f3bcdUL);
        EXPECT(as_ulong(fma(tenth, 10.0, -1.0)), as_ulong(0x1p-54));
        EXPECT(fabs(exp(point.y) - 7.38905609893065) < 1e-13, true);
        EXPECT(point.y * 0x1p52 + 2, (1L << 53) + 2);
        EXPECT_BITS((float)tenth, 0.1f);
        EXPECT((point > 1.0).y, -1);
        EXPECT(work_group_reduce_add(point.y), 2);
        EXPECT(OPAQUE(0x1p-1074) > 0, true);

        global half* stored = (global half*)halves;
        float above_one = OPAQUE(1.0001f);
        EXPECT_BITS(vload_half(1, stored), -2.0f);
        EXPECT_BITS(vload_half4(0, stored).w, 65504.0f);
        vstore_half(above_one, 4, stored);
        vstore_half_rtp(above_one, 5, stored);
        vstore_half_rtz(above_one, 6, stored);
        vstore_half_rtn(-above_one, 7, stored);
        float3 loaded = vloada_half3(0, stored);
        vstorea_half3_rte(2 * loaded, 2, stored);
        vstore_half3(loaded, 4, stored);
        ushort own[2] __attribute__((aligned(4)));
        vstore_half2_rtz((float2)(0.25f, 1e9f * above_one), 0, (half*)own);
        EXPECT(own[0], 0x3400);
        EXPECT(own[1], 0x7bff);
        vstorea_half2((float2)(0.5f, 1), 0, (half*)own);
        EXPECT(own[1], 0x3c00);
        vstore_half(point.y, 0, (half*)own);
        EXPECT(own[0], 0x4000);
    });
}
