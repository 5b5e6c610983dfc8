// A kernel that launches nothing: every kind of argument arrives, and the root range is kept.
//! global 6
//! local 3
//! offset 10
//! arg input = int[] 5 -6 7 -8 9 -10
//! arg table = float[] 0.5 1.5
//! arg output = long[6]
//! arg scratch = local 12
//! arg tiny = char -3
//! arg wide = ulong 8589934593
//! arg scale = float 2.5
//! expect output = 7 -6 5 -10 9 -8
//! checks 6*6
//! launches 0
#include "../check.h"

kernel void root(global uint* checks, global const int* restrict input, constant float* table,
                 global long* restrict output, local int* scratch, char tiny, ulong wide, float scale) {
    size_t index = get_global_id(0) - 10;
    scratch[get_local_id(0)] = input[index];
    barrier(CLK_LOCAL_MEM_FENCE);
    output[index] = scratch[2 - get_local_id(0)];
    EXPECT(tiny, -3);
    EXPECT(wide, (1UL << 33) + 1);
    EXPECT(table[index % 2] * scale * 4, index % 2 ? 15 : 5);
    EXPECT(get_group_id(0), index / 3);
    EXPECT(get_num_groups(0), 2);
    EXPECT(get_global_offset(0), 10);
}
