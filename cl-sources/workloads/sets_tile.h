// Adds to a tile of an array of floats. The set, its peers and the flat buffer all use this.

#define TILE_ITEMS 256
#define TILE_LENGTH (TILE_ITEMS * 16)

static void add_to_tile(global float* array, ulong length, uint tile, size_t item, float by) {
    ulong start = (ulong)tile * TILE_LENGTH;
    global float4* vectors = (global float4*)(array + start);
    if (start + TILE_LENGTH > length) {
        uint rest = length - start;
        for (size_t i = item; i < rest / 4; i += TILE_ITEMS) vectors[i] += by;
        if (item < rest % 4) array[length - 1 - item] += by;
        return;
    }
    // Four loads are under way at once, and neighbouring work-items touch neighbouring memory.
    global float4* own = vectors + item;
    float4 a = own[0], b = own[TILE_ITEMS], c = own[2 * TILE_ITEMS], d = own[3 * TILE_ITEMS];
    own[0] = a + by;
    own[TILE_ITEMS] = b + by;
    own[2 * TILE_ITEMS] = c + by;
    own[3 * TILE_ITEMS] = d + by;
}
