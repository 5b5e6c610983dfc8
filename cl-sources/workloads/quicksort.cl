// Quicksort. Many work-groups partition a long part, and when all have ended one work-item launches
// the two halves. One work-group sorts a part of up to `cutoff` keys in local memory.

#include "quicksort_steps.h"

static void sort_part(Sort sort, Part part);

static void sort_halves(Sort sort, Part part, uint pivot) {
    Split split = take_split(sort, part);
    global uint* equal = keys_of(sort, split.equal);
    if (split.equal.count == 1) {
        *equal = pivot;
    } else {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(split.equal.count), ^{
            equal[get_global_id(0)] = pivot;
        });
    }
    sort_part(sort, split.less);
    sort_part(sort, split.greater);
}

static void partition(Sort sort, Part part, uint pivot, local Staging* staging) {
    partition_tile(sort, part, get_group_id(0), pivot, staging);
    if (get_global_id(0) != 0) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
        sort_halves(sort, part, pivot);
    });
}

static void sort_part(Sort sort, Part part) {
    if (part.count > sort.cutoff) {
        uint pivot = median_of_three(sort, part);
        enqueue_kernel(
            get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(tiles_of(part) * GROUP, GROUP),
            ^(local void* staging) { partition(sort, part, pivot, (local Staging*)staging); },
            (uint)sizeof(Staging));
    } else if (part.count > 0) {
        enqueue_kernel(
            get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(GROUP, GROUP),
            ^(local void* keys) { sort_in_group(sort, part, (local uint*)keys); },
            padded(part.count) * (uint)sizeof(uint));
    }
}

kernel void quicksort(global uint* keys, global uint* spare, global uint* moved, uint count, uint cutoff) {
    Sort sort = {keys, spare, moved, cutoff};
    Part whole = {0, count, 0};
    sort_part(sort, whole);
}
