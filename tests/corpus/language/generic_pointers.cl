// Generic pointers whose address space is known statically, and known only at run time: selected,
// kept in arrays and structs, carried over barriers, and passed to built-ins.
//! arg cells = int[60]
//! checks 6 * 16
//! foreign
//! exclude llvm19-O2: its translator cannot express vectors of pointers
//! exclude llvm15-O2: its translator cannot express vectors of pointers
//! driver-fault intel/native: got 777, expected 124
#include "../check.h"

typedef struct { int* cell; int weight; } Weighted;
typedef struct { int first, second; } Pair;

static int* fill(int* cells, int first) {
    for (int i = 0; i < 4; i++) cells[i] = first + i;
    return cells;
}

static int sum(const int* begin, const int* end) {
    int total = 0;
    while (begin != end) total += *begin++;
    return total;
}

static int space_of(int* pointer) {
    return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) + 4 * (to_private(pointer) != NULL);
}

static void redirect(int** pointer, int* target) { *pointer = target; }

kernel void root(global uint* checks, global int* cells) {
    int* captured = cells;
    enqueue_kernel(AT_ONCE, ndrange_1D(6, 3), ^(local void* memory) {
        int id = get_local_id(0), own[4];
        global int* far = (global int*)captured + 10 * get_global_id(0);
        local int* near = (local int*)memory + 4 * id;
        int* spaces[] = {fill(far, 100), fill(near, 200), fill(own, 300)};
        EXPECT(sum(far, far + 4) + sum(near, near + 4) + sum(own, own + 4), 2418);
        EXPECT(space_of(far) * 100 + space_of(near) * 10 + space_of(own), 124);

        int* chosen = spaces[id];
        int base = 100 * (id + 1);
        EXPECT(space_of(chosen), 1 << id);
        EXPECT(sum(chosen + 1, chosen + 3), 2 * base + 3);
        EXPECT(chosen == (int*)near, id == 1);
        EXPECT(&chosen[3] - chosen, 3);
        EXPECT(id == 0 ? get_fence(chosen) & CLK_GLOBAL_MEM_FENCE : id == 1 ? get_fence(chosen) & CLK_LOCAL_MEM_FENCE : 9,
               id == 0 ? CLK_GLOBAL_MEM_FENCE : id == 1 ? CLK_LOCAL_MEM_FENCE : 9);

        Weighted item = {NULL, 2};
        EXPECT(item.cell == NULL, true);
        redirect(&item.cell, spaces[(id + 1) % 3]);
        barrier(CLK_LOCAL_MEM_FENCE);
        EXPECT(*item.cell * item.weight, 200 * ((id + 1) % 3 + 1));
        *chosen = -1;
        EXPECT(id == 0 ? *far : id == 1 ? *near : *own, -1);
        EXPECT(id == 0 ? to_global(chosen)[1] : id == 1 ? ((local int*)chosen)[1] : to_private(chosen)[1], base + 1);

        *(Pair*)item.cell = ((Pair*)chosen)[1];
        EXPECT(item.cell[1], base + 3);
        vstore2(vload2(1, chosen) + 5, 0, chosen);
        EXPECT(chosen[1], base + 8);
        EXPECT(*(int*)((size_t)chosen + sizeof(int)), base + 8);
        frexp(OPAQUE(40.0f), chosen);
        EXPECT(*(char*)chosen, 6);

        int visited = 0;
        for (int* cursor = far; cursor; cursor = cursor == (int*)far ? (int*)near : cursor == (int*)near ? (int*)own : NULL) {
            visited = visited * 10 + space_of(cursor);
        }
        EXPECT(visited, 124);
    }, 48u);
}
