// Integer and conversion rules where SPIR-V's meaning and plain C's differ.
//! checks 40
//! foreign
#include "../check.h"

static void wrapping_and_shifts(global uint* checks) {
    ushort2 wide = (ushort2)(OPAQUE(65535));
    char2 narrow = (char2)(OPAQUE(-128));
    int minus = OPAQUE(-7);
    uint top = OPAQUE(0x7fffffffu);
    EXPECT((wide * wide).x, 1);
    EXPECT((ushort)((uint)wide.x * wide.y), 1);
    EXPECT((narrow - (char)1).x, 127);
    EXPECT((int)(top + 1) < (int)top, true);
    EXPECT((ulong)top * top * top, 0x400000017fffffffUL);
    EXPECT(minus / 2, -3);
    EXPECT(minus % 4, -3);
    EXPECT((uint)minus / 2, 0x7ffffffcu);
    EXPECT((uint)minus % 10, 9);
    EXPECT((narrow / (char)3).x, -42);
    EXPECT(minus >> 1, -4);
    EXPECT((uint)minus >> 28, 15);
    EXPECT(1 << (minus + 40), 2);
    EXPECT(1L << (minus + 40), 1L << 33);
    EXPECT((narrow >> (char2)(minus + 16)).x, -64);
    EXPECT((as_uchar2(narrow) << (uchar2)(1)).x, 0);
    EXPECT((uchar)~narrow.x, 127);
    EXPECT((long)minus, -7L);
    EXPECT((long)(uint)minus, 4294967289L);
    EXPECT((uint)minus > top && minus < (int)top, true);
    EXPECT(OPAQUE(LONG_MIN) >> 63, -1);
    switch ((long)minus << 32) {
    case -7L * 4294967296L: REACHED(); break;
    case 0: UNREACHED(); break;
    }
}

static void conversions(global uint* checks) {
    float half_way = OPAQUE(-2.5f);
    int odd = OPAQUE(16777217);
    EXPECT((int)half_way, -2);
    EXPECT(convert_int_rte(half_way), -2);
    EXPECT(convert_int_rtn(half_way), -3);
    EXPECT(convert_long2_rtp((float2)(-half_way)).y, 3);
    EXPECT(convert_uchar_sat(half_way), 0);
    EXPECT(convert_int_sat(half_way * 1e20f), INT_MIN);
    EXPECT(convert_short_sat_rte(OPAQUE(NAN)), 0);
    EXPECT(convert_char_sat(odd), 127);
    EXPECT(convert_uint_sat(-odd), 0);
    EXPECT(convert_int_sat((uint)-odd), INT_MAX);
    EXPECT(convert_uchar4_sat((int4)(-1, odd, 7, 0)).y, 255);
    EXPECT(convert_ushort_sat((ulong)odd), 65535);
    EXPECT(convert_float_rtp(odd), 16777218);
    EXPECT(convert_float_rtz(odd), 16777216);
    EXPECT((float)(uint)-odd > 0, true);
    EXPECT((ulong)(half_way * -0x1p62f), 0xa000000000000000UL);
    EXPECT(convert_int2((char2)(odd - 3)).x, -2);
    EXPECT((bool)(odd - 1), true);
}

kernel void root(global uint* checks) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        wrapping_and_shifts(checks);
        conversions(checks);
    });
}
