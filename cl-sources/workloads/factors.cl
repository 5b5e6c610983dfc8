// Counts in how many ways each number up to `limit` is an ordered product of factors from `least` up.
// A product launches one work-item per factor that still fits, so children range from one item to
// millions, and most launches come from the first few items of each.

static void extend(global uint* ways, uint product, uint least, uint limit) {
    atomic_inc(&ways[product]);
    uint greatest = limit / product;
    if (greatest < least) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(greatest - least + 1), ^{
        extend(ways, product * (least + (uint)get_global_id(0)), least, limit);
    });
}

kernel void factors(global uint* ways, uint least, uint limit) {
    extend(ways, 1, least, limit);
}
