// Groups of one launch take different paths: other barriers, other trip counts, early returns.
//! arg output = uint[24]
//! expect output = 0x4 1 2 3 0 2 3 0 1 103 100 101 102 0 1 2 3 3 2 1 0
//! launches 1
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

static uint pass_from(local uint* ring, uint source, uint value) {
    ring[get_local_id(0)] = value;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    value = ring[source];
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    return value;
}

kernel void root(global uint* output) {
    enqueue_kernel(AT_ONCE, ndrange_1D(24, 4), ^(local void* ring) {
        uint group = get_group_id(0), id = get_local_id(0), value = id;
        if (group == 0) return;
        if (group == 5) {
            value = pass_from(ring, 3 - id, value);
            goto done;
        }
        // Rotates `group` times, two to an outer pass.
        for (uint turns = 0;;) {
            for (uint inner = 0; inner < 2; inner++) {
                if (turns++ == group) goto rotated;
                value = pass_from(ring, (id + 1) % 4, value);
            }
        }
    rotated:
        switch (group) {
        case 3: value = pass_from(ring, id, value + 100); break;
        case 4: barrier(CLK_GLOBAL_MEM_FENCE); break;
        }
    done:
        output[get_global_id(0)] = value;
    }, 16u);
}
