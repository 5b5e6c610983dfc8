// Every vector type is loaded, captured, computed with and stored; then swizzles and shuffles.
//! checks 9 * 5 + 9
//! exclude intel/native: the driver crashes on captured vectors of 32 bytes and more
#include "../check.h"

// Lane i holds i + 1, so the last lane of 3 * value - 1 is 3 * width - 1.
#define CAPTURE(type, width) type##width type##_##width = vload##width(0, type##_lanes);
#define VERIFY(type, width)                                                            \
    vstore##width(type##_##width * (type)3 - (type)1, 0, (local type*)memory);         \
    EXPECT(((local type*)memory)[width - 1], 3 * width - 1);
#define WIDTHS(step, type) step(type, 2) step(type, 3) step(type, 4) step(type, 8) step(type, 16)
#define EXERCISE(type)                                                                 \
    {                                                                                  \
        type type##_lanes[16];                                                         \
        for (int i = 0; i < 16; i++) type##_lanes[i] = i + one;                        \
        WIDTHS(CAPTURE, type)                                                          \
        enqueue_kernel(AT_ONCE, ndrange_1D(1), ^(local void* memory) { WIDTHS(VERIFY, type) }, 128u); \
    }

kernel void root(global uint* checks) {
    int one = OPAQUE(1);
    EXERCISE(char) EXERCISE(uchar) EXERCISE(short) EXERCISE(ushort) EXERCISE(int)
    EXERCISE(uint) EXERCISE(long) EXERCISE(ulong) EXERCISE(float)

    int8 lanes = (int8)(0, 1, 2, 3, 4, 5, 6, 7) * one;
    EXPECT(lanes.odd.hi.x, 5);
    lanes.s70 = lanes.s12 * 10;
    EXPECT(lanes.s7 + lanes.s0, 30);
    EXPECT(((int16)(lanes.even, lanes, lanes.s33, 8, 9)).sb, 10);
    EXPECT(lanes[one + 2], 3);
    lanes[one] = -4;
    EXPECT(lanes.lo.y, -4);
    EXPECT(shuffle(lanes, (uint2)(one + 4, 14)).y, 6);
    EXPECT(shuffle2(lanes.lo, lanes.hi, (uint4)(0, 0, one + 4, 0)).z, 5);
    EXPECT(as_uchar4(0x04030201 * one).z, 3);
    EXPECT(as_ulong((ushort4)(one, 2, 3, 4)), 0x0004000300020001UL);
}
