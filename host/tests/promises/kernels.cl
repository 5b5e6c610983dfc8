// Recursions of `depth` levels, which with the greatest depth never end. Each level counts itself.

#define LAUNCH(flag, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_##flag, __VA_ARGS__)

enum { Chain, Tree, Wide, Loop, Events };

static void chain(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth) LAUNCH(NO_WAIT, ndrange_1D(1), ^{ chain(count, depth - 1); });
}

static void tree(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth) LAUNCH(NO_WAIT, ndrange_1D(2), ^{ tree(count, depth - 1); });
}

static void wide(global uint* count, uint depth, uint items) {
    if (get_global_id(0)) return;
    atomic_inc(count);
    if (depth) LAUNCH(WAIT_KERNEL, ndrange_1D(items), ^{ wide(count, depth - 1, items); });
}

static void forks(global uint* count, uint depth) {
    clk_event_t left;
    if (depth) {
        LAUNCH(NO_WAIT, ndrange_1D(1), 0, NULL, &left, ^{ atomic_inc(count); });
        LAUNCH(NO_WAIT, ndrange_1D(1), 1, &left, NULL, ^{ forks(count, depth - 1); });
        release_event(left);
    }
}

// These two are apart so that one gets the scheduler's fast loops, which events and yields rule out.
kernel void flat(global uint* count, uint shape, uint depth, uint items) {
    if (shape == Chain) chain(count, depth);
    if (shape == Tree) tree(count, depth);
    if (shape == Wide) wide(count, depth, items);
}

kernel void resumable(global uint* count, uint shape, uint depth, uint items) {
    if (shape == Events) forks(count, depth);
    for (uint i = 0; shape == Loop && i < depth; i++) LAUNCH(NO_WAIT, ndrange_1D(1), ^{ atomic_inc(count); });
}

static uint toil(uint word, uint steps) {
    for (uint i = 0; i < steps; i++) word = (word ^ word >> 7) * 0x9e3779b1 + i;
    return word;
}

static void leap(global uint* words, uint light, uint steps, uint items) {
    words[get_global_id(0)] = toil(words[get_global_id(0)], light ? 0 : steps);
    if (get_global_id(0) == 0)
        LAUNCH(NO_WAIT, ndrange_1D(light ? 1 : items), ^{ leap(words, light - (light > 0), steps, items); });
}

// An endless chain. After `light` links that do nothing, each has `items` items of `steps` steps.
kernel void heavy(global uint* words, uint light, uint steps, uint items) { leap(words, light, steps, items); }

kernel void spin(volatile global uint* stop) {
    while (!*stop) {}
}
