// One work-item launches one large child, which is bound by arithmetic or by memory.

#include "child_items.h"

kernel void compute(global uint* words, uint factor, uint items) {
    if (items == 0) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), ^{
        compute_item(words, factor);
    });
}

kernel void memory(global uint* words, uint factor, uint items) {
    if (items == 0) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), ^{
        memory_item(words, factor);
    });
}
