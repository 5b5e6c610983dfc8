// The Mandelbrot set by Mariani-Silver subdivision. A work-group computes a tile's border. If that
// has one dwell the tile is filled; otherwise it is divided or, from a side of `cutoff` down,
// computed pixel by pixel.

#include "mandelbrot_pixels.h"

static void examine(Picture picture, Tile tile, uint cutoff);

static void divide(Picture picture, Tile whole, uint divisions, uint cutoff) {
    Tile first = {whole.x, whole.y, whole.side / divisions};
    size_t items[2] = {divisions * GROUP, divisions}, group[2] = {GROUP, 1};
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(items, group), ^{
        examine(picture, tile_of_group(first), cutoff);
    });
}

static void examine(Picture picture, Tile tile, uint cutoff) {
    uint2 dwells = border_dwells(picture, tile);
    uint least = work_group_reduce_min(dwells.x), greatest = work_group_reduce_max(dwells.y);
    if (get_local_id(0) != 0) return;

    size_t pixels[2] = {tile.side, tile.side};
    if (least == greatest) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(pixels), ^{
            fill_pixel(picture, tile, get_global_id(0), get_global_id(1), least);
        });
    } else if (tile.side > cutoff) {
        divide(picture, tile, DIVISIONS, cutoff);
    } else {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(pixels), ^{
            compute_pixel(picture, tile, get_global_id(0), get_global_id(1));
        });
    }
}

// `side` is a power of two, so the step is exact.
kernel void mandelbrot(global uint* pixels, uint side, uint max_dwell, uint cutoff) {
    Picture picture = {pixels, side, max_dwell, ldexp(2.0f, -(int)popcount(side - 1))};
    Tile whole = {0, 0, side};
    divide(picture, whole, side / min(side, FIRST_TILE), cutoff);
}
