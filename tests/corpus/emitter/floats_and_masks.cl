// Exact float constants, comparisons with NaN, contraction turned off, and vector booleans.
//! checks 25
//! foreign
//! exclude llvm15-O2: its translator rejects `freeze`
#include "../check.h"
#pragma OPENCL FP_CONTRACT OFF

kernel void root(global uint* checks) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        const float constants[] = {0.1f, -0.0f, FLT_MAX, FLT_MIN, 0x1.fffffep-1f, -INFINITY, 16777216.0f};
        const uint bits[] = {0x3dcccccd, 0x80000000, 0x7f7fffff, 0x00800000, 0x3f7fffff, 0xff800000, 0x4b800000};
        for (int i = 0; i < OPAQUE(7); i++) EXPECT(as_uint(constants[i]), bits[i]);
        EXPECT(as_uint(OPAQUE(0x1.000002p0f)), 0x3f800001);
        EXPECT(as_uint(OPAQUE(as_float(0x7fc12345))), 0x7fc12345);
        EXPECT(as_uint(-OPAQUE(0.0f)), 0x80000000);

        // Fused, this would keep the product's last term, 2^-24.
        float near_one = OPAQUE(1.0f + 0x1p-12f);
        EXPECT_BITS(near_one * near_one - (1.0f + 0x1p-11f), 0.0f);

        float missing = OPAQUE(NAN);
        EXPECT((missing < 1) + (missing >= 1) + (missing == missing), 0);
        EXPECT(!(missing < 1) + !(missing >= 1) + (missing != missing), 3);

        float4 values = (float4)(1, missing, -3, 4);
        int4 positive = values > 0;
        EXPECT(as_uint(convert_char4(positive)), 0xff0000ff);
        EXPECT(as_uint(convert_char4(!positive)), 0x00ffff00);
        EXPECT(as_uint(convert_char4(positive && values < 2)), 0x000000ff);
        EXPECT(as_uint(convert_char4(isnan(values) || signbit(values))), 0x00ffff00);
        EXPECT(any(positive) * 2 + all(positive), 2);
        EXPECT(any(-positive), 0);
        EXPECT((positive ? values : (float4)(9)).z, 9);
        EXPECT(select((int2)(1), (int2)(2), (int2)(OPAQUE(1), INT_MIN)).x, 1);
        EXPECT(select((int2)(1), (int2)(2), (int2)(OPAQUE(1), INT_MIN)).y, 2);
        char3 bytes = convert_char3(positive.xyz);
        EXPECT((bytes < (char)0).x, -1);
        long2 longs = convert_long2(bytes.xy == (char2)(0));
        EXPECT((longs ? (long2)(1L << 40) : (long2)(5)).y, 1L << 40);
        EXPECT((longs != 0).y + (longs.y != 0), 0);
    });
}
