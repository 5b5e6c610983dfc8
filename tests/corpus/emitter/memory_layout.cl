// Type punning, struct layout as the host sees it, packing, alignment, copies, and awkward names.
//! arg words = uint[8]
//! arg bytes = uchar[16]
//! expect words = 1065353216 0 7 0 5 6 0 0
//! expect bytes = 1 5 4 3 2 7 6 8 0x8
//! checks 14
//! foreign
#include "../check.h"

typedef struct __attribute__((packed)) { uchar tag; uint word; ushort rest; } Packed;
typedef struct { uint tag; uint2 pair; } Padded;
typedef struct { char tag; int value __attribute__((aligned(32))); } Aligned;
typedef struct { float3 point; uchar3 color; short grid[2][3]; } Nested;
typedef union { float real; uint bits; uchar bytes[4]; } Word;

static uint store_then_pun(global float* real, global Word* word) {
    word->bits = 1;
    *real = 1.0f;
    return word->bytes[3];
}

static Nested shifted(Nested value, short amount) {
    value.grid[1][2] += amount;
    return value;
}

// Names that the emitted C or the scheduler might want for itself.
static int task(int state, int v1, int scheduler) { return state * 100 + v1 * 10 + scheduler; }
static int __attribute__((overloadable)) run(int value) { return value + 1; }
static int __attribute__((overloadable)) run(float value) { return value * 2; }

kernel void root(global uint* checks, global uint* words, global uchar* bytes) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        int one = OPAQUE(1);
        EXPECT(store_then_pun((global float*)words, (global Word*)(words + one - 1)), 0x3f);
        Word word = {.bits = 0};
        word.real = -2.0f * one;
        EXPECT(word.bits, 0xc0000000);
        word.bytes[2 + one] = 0x40;
        EXPECT_BITS(word.real, 2.0f);

        global Padded* padded = (global Padded*)(words + 2);
        padded->tag = 7;
        padded->pair = (uint2)(5, 6);
        global Packed* packed = (global Packed*)bytes;
        *packed = (Packed){one, 0x02030405, 0x0607};
        packed[one].tag = 8;
        EXPECT(packed[one - 1].word, 0x02030405);
        EXPECT(vload4(0, bytes + one).w, 2);

        Aligned aligned[2] = {{1, 2}, {3, 4}};
        EXPECT((char*)&aligned[one].value - (char*)aligned, 96);
        EXPECT((size_t)&aligned[one] % 32, 0);
        EXPECT(aligned[one].value, 4);

        Nested original = {(float3)(1, 2, 3), (uchar3)(4, 5, 6), {{7, 8, 9}, {10, 11, 12}}};
        Nested copies[2] = {0};
        copies[one] = shifted(original, 100);
        EXPECT(original.grid[one][2], 12);
        EXPECT(copies[1].grid[1][2] + copies[1].color.z + copies[1].point.z, 121);
        EXPECT(copies[0].grid[one][one], 0);
        EXPECT((char*)&copies[one].grid[one] - (char*)copies, 32 + 20 + 6);
        EXPECT(task(one, 2, 3), 123);
        EXPECT(run(one) * 10 + run(4.0f), 28);
    });
}
