// The pixels of a square picture of the Mandelbrot set. The CUDA peers include this file too.

#define FIRST_TILE 256u
// A tile is divided into this many rows and columns.
#define DIVISIONS 4
// The work-items that share a tile's border.
#define GROUP 64

typedef struct {
    global uint* pixels;
    uint side, max_dwell;
    // The distance between pixels.
    float step;
} Picture;

typedef struct {
    uint x, y, side;
} Tile;

// After how many steps the point escapes. Every rounding is spelled out, so all devices agree.
static uint dwell(Picture picture, uint x, uint y) {
    float c_re = fma((float)x, picture.step, -1.5f), c_im = fma((float)y, picture.step, -1.0f);
    float re = c_re, im = c_im;
    uint steps = 0;
    while (steps < picture.max_dwell && fma(re, re, im * im) < 4.0f) {
        float next_re = fma(re, re, fma(-im, im, c_re));
        im = fma(re + re, im, c_im);
        re = next_re;
        steps++;
    }
    return steps;
}

// The tile of this work-group, in a grid that starts with `first`.
static Tile tile_of_group(Tile first) {
    Tile tile = {first.x + get_group_id(0) * first.side, first.y + get_group_id(1) * first.side, first.side};
    return tile;
}

// The least and the greatest dwell on this work-item's part of the border.
static uint2 border_dwells(Picture picture, Tile tile) {
    uint last = tile.side - 1;
    uint2 range;
    range.x = ~0u;
    range.y = 0;
    for (uint index = get_local_id(0); index < 4 * tile.side; index += GROUP) {
        uint along = index & last, across = index & tile.side ? last : 0;
        bool is_row = index < 2 * tile.side;
        uint steps = dwell(picture, tile.x + (is_row ? along : across), tile.y + (is_row ? across : along));
        range.x = min(range.x, steps);
        range.y = max(range.y, steps);
    }
    return range;
}

// The upper half of a filled pixel tells the side of its tile, so that the subdivision can be drawn.
static void fill_pixel(Picture picture, Tile tile, uint x, uint y, uint steps) {
    picture.pixels[(tile.y + y) * picture.side + tile.x + x] = tile.side << 16 | steps;
}

static void compute_pixel(Picture picture, Tile tile, uint x, uint y) {
    picture.pixels[(tile.y + y) * picture.side + tile.x + x] = dwell(picture, tile.x + x, tile.y + y);
}
