// Images and samplers captured by children and grandchildren. Each pixel of `source` holds four
// consecutive numbers, and `target` receives twice the mirrored picture.
//! arg source = image 2 2: 0..16
//! arg other = image 1 1: 90 91 92 93
//! arg target = image 2 2: 0x16
//! arg nearest = sampler
//! expect target = 8 10 12 14 0 2 4 6 24 26 28 30 16 18 20 22
//! checks 4 * 5
#include "../check.h"

constant sampler_t blending = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

static void inspect(global uint* checks, read_only image2d_t image, sampler_t sampler, int width, float corner) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        EXPECT(get_image_width(image) + get_image_dim(image).y, 2 * width);
        EXPECT_NEAR(read_imagef(image, sampler, (int2)(9, 9)).w, corner);
    });
}

kernel void root(global uint* checks, read_only image2d_t source, read_only image2d_t other,
                 write_only image2d_t target, sampler_t nearest) {
    enqueue_kernel(AT_ONCE, ndrange_2D(SIZES(2, 2)), ^{
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(target, (int2)(1 - at.x, at.y), 2 * read_imagef(source, nearest, at));
        EXPECT_NEAR(read_imagef(source, at).y, 8 * at.y + 4 * at.x + 1);
        EXPECT_NEAR(read_imagef(source, blending, (float2)(1, 1)).x, 6);
        EXPECT(get_image_channel_data_type(source), CLK_FLOAT);
        if (at.x) inspect(checks, source, nearest, 2, 15);
        else inspect(checks, other, nearest, 1, 93);
    });
}
