// C11 atomics, flags and fences on global, local, program-scope and generic objects.
//! runs 1
//! arg cells = int[12]
//! expect cells = 1770 -1770 -1 60 -256 -30 29 120 180 1 60 0
//! checks 9 + 3 * 4
//! foreign
//! exclude llvm19-O2: its translator loses the sizes of local arguments
#include "../check.h"

atomic_uint visitors = ATOMIC_VAR_INIT(5);
atomic_flag claimed = ATOMIC_FLAG_INIT;
atomic_float level;

static void add_by_exchange(volatile atomic_int* cell, int amount, bool weak) {
    int seen = atomic_load_explicit(cell, memory_order_relaxed);
    while (weak ? !atomic_compare_exchange_weak_explicit(cell, &seen, seen + amount, memory_order_acq_rel,
                                                         memory_order_relaxed, memory_scope_device)
                : !atomic_compare_exchange_strong(cell, &seen, seen + amount)) {}
}

static void contend(global atomic_int* cells) {
    int id = get_global_id(0);
    atomic_fetch_add(cells, id);
    atomic_fetch_sub_explicit(cells + 1, id, memory_order_relaxed);
    atomic_fetch_or_explicit(cells + 2, 1 << id % 32, memory_order_release, memory_scope_device);
    atomic_fetch_xor(cells + 3, id + 1);
    atomic_fetch_and(cells + 4, ~(1 << id % 8));
    atomic_fetch_min(cells + 5, id - 30);
    atomic_fetch_max(cells + 6, id - 30);
    add_by_exchange(cells + 7, 2, false);
    add_by_exchange(cells + 8, 3, true);
    if (!atomic_flag_test_and_set(&claimed)) atomic_fetch_add(cells + 9, 1);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    atomic_fetch_add(&visitors, 1u);
    atomic_fetch_add(cells + 10, 1);
}

static void afterwards(global uint* checks, global atomic_int* cells) {
    EXPECT(atomic_load(&visitors), 65);
    EXPECT(atomic_fetch_max(&visitors, 0x80000000u), 65);
    EXPECT(atomic_exchange(&visitors, 1u), 0x80000000u);
    int wrong = 3;
    EXPECT(atomic_compare_exchange_strong(cells + 10, &wrong, 0), false);
    EXPECT(wrong, 60);
    EXPECT(atomic_flag_test_and_set_explicit(&claimed, memory_order_acquire), true);
    atomic_flag_clear(&claimed);
    EXPECT(atomic_flag_test_and_set(&claimed), false);
    atomic_store(&level, 1.5f);
    EXPECT_BITS(atomic_exchange(&level, -2.25f), 1.5f);
    EXPECT_BITS(atomic_load(&level), -2.25f);
}

kernel void root(global uint* checks, global int* cells) {
    global atomic_int* atomics = (global atomic_int*)cells;
    atomic_init(atomics + 4, -1);
    enqueue_kernel(AT_ONCE, ndrange_1D(60, 6), ^{
        contend(atomics);
        if (get_global_id(0) == 0) enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{ afterwards(checks, atomics); });
    });
    enqueue_kernel(AT_ONCE, ndrange_1D(12, 4), ^(local void* memory) {
        local atomic_int* shared = memory;
        uint id = get_local_id(0);
        if (id == 0) atomic_store_explicit(shared, 10, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(shared, 1, memory_order_acq_rel, memory_scope_work_group);
        add_by_exchange(id % 2 ? (atomic_int*)shared : (atomic_int*)(atomics + 11), id % 2 * 100, false);
        mem_fence(CLK_LOCAL_MEM_FENCE);
        read_mem_fence(CLK_GLOBAL_MEM_FENCE);
        write_mem_fence(CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        EXPECT(atomic_load_explicit(shared, memory_order_acquire, memory_scope_work_group), 214);
    }, 4u);
}
