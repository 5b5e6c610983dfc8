// The work-items of one large child. The plain OpenCL peer includes this file too.

#define ROUNDS 4096

// Four independent chains of multiply-adds, whose factor the compiler cannot know.
static void compute_item(global uint* words, uint factor) {
    uint item = get_global_id(0);
    uint a = item, b = item + 1, c = item + 2, d = item + 3;
    for (uint round = 0; round < ROUNDS; round++) {
        a = a * factor + 1;
        b = b * factor + 1;
        c = c * factor + 1;
        d = d * factor + 1;
    }
    words[item] = a ^ b ^ c ^ d;
}

static void memory_item(global uint* words, uint factor) {
    size_t item = get_global_id(0);
    words[item] = words[item] * factor + 1;
}
