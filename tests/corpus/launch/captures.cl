// Captured scalars, vectors, structs and pointers keep the values they had at the launch.
//! global 3
//! arg cells = int[] 10 20 30 40
//! arg table = int[] 7 8 9
//! arg other = int[] 70 80 90
//! checks 3 * 2 * (9 + 5 + 7 + 5 + 2)
//! launches 3 * (4 + 2)
//! foreign
#include "../check.h"

typedef struct { char tag; long wide; short parts[3]; float3 point; global int* cell; } Mixed;
typedef struct { uint words[70]; } Large;
typedef union { float real; uint bits; } Word;
constant int primes[2][3] = {{2, 3, 5}, {7, 11, 13}};

kernel void root(global uint* checks, global int* cells, constant int* table, constant int* other) {
    int id = get_global_id(0);
    bool odd = id % 2;
    char i8 = -id - 1;
    ushort u16 = 65535 - id;
    uchar u8 = 250 + id;
    long i64 = -(1L << 40) * (id + 1);
    short i16 = -300 * id;
    float real = id + 0.25f;
    size_t size = get_global_id(0);
    int changed = id;
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{
        EXPECT(odd, id == 1);
        EXPECT(i8, -id - 1);
        EXPECT(u16, 65535 - id);
        EXPECT(u8, 250 + id);
        EXPECT(i64 >> 40, -id - 1);
        EXPECT(i16, -300 * id);
        EXPECT(real * 4, 4 * id + 1);
        EXPECT(size, id);
        EXPECT(changed, id);
    });
    changed = -1;

    uchar3 color = (uchar3)(1, 2, id);
    float4 point = (float4)(1, 2, 3, id);
    long2 pair = (long2)(i64, id);
    int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + id;
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{
        EXPECT(color.x + color.y + color.z, 3 + id);
        EXPECT(dot(point, (float4)(1)), 6 + id);
        EXPECT(pair.x >> 40, -pair.y - 1);
        EXPECT(lanes.s0, id);
        EXPECT(lanes.sf, 15 + id);
    });

    Mixed mixed = {'a' + id, i64, {4, 5, id}, (float3)(6, 7, id), cells + id};
    Word word = {.real = 1.0f};
    Large large;
    for (int i = 0; i < 70; i++) large.words[i] = i * i + id;
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{
        uint child = get_global_id(0);
        EXPECT(mixed.tag, 'a' + id);
        EXPECT(mixed.wide >> 40, -id - 1);
        EXPECT(mixed.parts[child + 1], child ? id : 5);
        EXPECT(mixed.point.z, id);
        EXPECT(*mixed.cell, 10 * id + 10);
        EXPECT(word.bits, 0x3f800000);
        EXPECT(large.words[69 * child], 4761 * child + id);
        enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
            EXPECT(large.words[30 + child], (child ? 961 : 900) + id);
            EXPECT(mixed.parts[0], 4);
        });
    });
    large.words[0] = 99;

    global int* end = cells + 4;
    global int* absent = NULL;
    global void* untyped = cells + id;
    constant int* chosen = (odd ? other : table) + id;
    constant int* prime = &primes[1][id];
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{
        EXPECT(end[-1] + (end - cells), 44);
        EXPECT(absent == NULL, true);
        EXPECT(*(global int*)untyped, 10 * id + 10);
        EXPECT(*chosen, id == 1 ? 80 : 7 + id);
        EXPECT(*prime, id == 0 ? 7 : 9 + 2 * id);
    });
}
