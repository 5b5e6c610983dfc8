// The integer built-ins, signed and unsigned, on scalars and vectors.
//! checks 42
//! foreign
#include "../check.h"

kernel void root(global uint* checks) {
    int minus = OPAQUE(-7);
    uint large = OPAQUE(0xf0000000u);
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        EXPECT(abs(minus), 7);
        EXPECT(abs(large), 0xf0000000u);
        EXPECT(abs_diff(minus, 5), 12);
        EXPECT(abs_diff(5u, large), 0xeffffffbu);
        EXPECT(add_sat(minus, INT_MIN), INT_MIN);
        EXPECT(add_sat(large, large), UINT_MAX);
        EXPECT(sub_sat(INT_MAX, minus), INT_MAX);
        EXPECT(sub_sat(1u, large), 0);
        EXPECT(hadd(minus, 2), -3);
        EXPECT(hadd(large, large + 1), 0xf0000000u);
        EXPECT(rhadd(minus, 2), -2);
        EXPECT(rhadd(large, large + 1), 0xf0000001u);
        EXPECT(clamp(minus, -3, 3), -3);
        EXPECT(clamp(large, 1u, 9u), 9);
        EXPECT(max(minus, 1) + min(minus, 1), -6);
        EXPECT(max(large, 1u) - min(large, 1u), 0xefffffffu);
        EXPECT(clz(large >> 9), 9);
        EXPECT(clz((uchar)(minus + 8)), 7);
        EXPECT(ctz(large), 28);
        EXPECT(ctz((ushort)large), 16);
        EXPECT(ctz((ulong2)((ulong)large << 20, 0)).x, 48);
        EXPECT(popcount(minus), 30);
        EXPECT(popcount((char)minus), 6);
        EXPECT(mul_hi(minus, 1 << 30), -2);
        EXPECT(mul_hi(large, 32u), 30);
        EXPECT(mul_hi((ulong)large << 32, 32UL), 30);
        EXPECT(mad_hi(minus, 1 << 30, 5), 3);
        EXPECT(mad_hi(large, 32u, 5u), 35);
        EXPECT(mad_sat(minus, 1 << 30, 5), INT_MIN);
        EXPECT(mad_sat(large, 2u, 5u), UINT_MAX);
        EXPECT(mul24(minus, 1000), -7000);
        EXPECT(mul24(large >> 28, 1000u), 15000);
        EXPECT(mad24(minus, 1000, 1), -6999);
        EXPECT(mad24(large >> 28, 1000u, 1u), 15001);
        EXPECT(rotate(large, 6u), 0x3c);
        EXPECT(rotate((uchar)minus, (uchar)4), 0x9f);
        EXPECT(upsample((char)minus, (uchar)1), -7 * 256 + 1);
        EXPECT(upsample(large, 2u), 0xf000000000000002UL);
        EXPECT(bitselect(0x12345678u, 0xabcdef01u, large), 0xa2345678u);
        EXPECT(add_sat((char4)(minus), (char4)(0, -125, 7, 1)).y, -128);
        EXPECT(max((short3)(minus, 9, 0), (short)2).x, 2);
        EXPECT(abs((long2)(minus, 1)).x, 7);
    });
}
