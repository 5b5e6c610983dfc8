#define LAUNCH(...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)

// A binary tree, whose leaves count themselves and add to their root's own word.
static void grow(global uint* leaves, global uint* own, uint depth) {
    if (depth > 0) {
        LAUNCH(ndrange_1D(2), ^{ grow(leaves, own, depth - 1); });
    } else {
        atomic_inc(leaves);
        atomic_inc(own);
    }
}

// Whether this device has run the first work-item.
global volatile int ran_first;

// Every work-item adds all that it can ask about its range to its word, and grows a tree. If
// `breaks`, the device that ran the first work-item later asks for a group that is too large.
kernel void survey(global const uint* depths, global uint* words, global uint* leaves,
                   global int* least, global float* most, int breaks) {
    uint index = get_global_linear_id(), seen = get_work_dim();
    for (uint axis = 0; axis < 3; axis++) {
        size_t answers[] = {get_global_id(axis),   get_global_size(axis), get_global_offset(axis),
                            get_local_id(axis),    get_local_size(axis),  get_enqueued_local_size(axis),
                            get_group_id(axis),    get_num_groups(axis)};
        for (uint i = 0; i < 8; i++) seen = seen * 31 + answers[i];
    }
    words[index] += seen;
    atomic_min(least, 7 - (int)index);
    if (index == 5) *most = 2.5f;
    if (index == 0) ran_first = breaks;
    if (ran_first && index > get_global_size(0) * get_global_size(1) / 4)
        LAUNCH(ndrange_1D(1 << 20, 1 << 20), ^{ atomic_add(leaves, get_local_id(0)); });
    grow(leaves, &words[index], depths[index]);
}

// Writes `stride` elements apart, and to `input` too if asked. It launches nothing.
kernel void spread(global int* input, global int* output, uint count, uint stride, int scribbles) {
    size_t i = get_global_id(0);
    if (i < count) output[i * stride % count] = input[i] + 1;
    if (scribbles) input[i] = -1;
}
