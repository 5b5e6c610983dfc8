// Floating-point built-ins with exact results: rounding, parts, common, geometric and relational.
//! arg x = float -2.5
//! arg outputs = float[2]
//! checks 58
//! foreign
#include "../check.h"

static void rounding_and_parts(global uint* checks, global float* outputs, float x) {
    EXPECT_BITS(ceil(x), -2.0f);
    EXPECT_BITS(floor(x), -3.0f);
    EXPECT_BITS(rint(x), -2.0f);
    EXPECT_BITS(round(x), -3.0f);
    EXPECT_BITS(trunc(x), -2.0f);
    EXPECT_BITS(fabs(x), 2.5f);
    EXPECT_BITS(copysign(4.0f, x), -4.0f);
    EXPECT_BITS(fdim(1.0f, x), 3.5f);
    EXPECT_BITS(fma(x, x, 1.0f), 7.25f);
    EXPECT_BITS(mad(x, 2.0f, 1.0f), -4.0f);
    EXPECT_BITS(fmax(x, NAN), -2.5f);
    EXPECT_BITS(max(x, 1.0f), 1.0f);
    EXPECT_BITS(min(x, 1.0f), -2.5f);
    EXPECT_BITS(fmin(x, 1.0f), -2.5f);
    EXPECT_BITS(maxmag(x, 1.0f), -2.5f);
    EXPECT_BITS(minmag(x, 1.0f), 1.0f);
    EXPECT_BITS(fmod(x, 1.5f), -1.0f);
    EXPECT_BITS(remainder(x, 1.5f), 0.5f);
    EXPECT_BITS(ldexp(x, 3), -20.0f);
    EXPECT_BITS(logb(x), 1.0f);
    EXPECT(ilogb(x), 1);
    EXPECT(as_uint(nextafter(x, 0.0f)), 0xc01fffff);
    EXPECT(isnan(nan(as_uint(x))), 1);

    float whole;
    int part;
    EXPECT_BITS(fract(x, &whole), 0.5f);
    EXPECT_BITS(whole, -3.0f);
    EXPECT_BITS(modf(x, outputs), -0.5f);
    EXPECT_BITS(outputs[0], -2.0f);
    EXPECT_BITS(frexp(x, &part), -0.625f);
    EXPECT(part, 2);
    EXPECT_BITS(remquo(x, 1.5f, &part), 0.5f);
    EXPECT(part, -2);
    EXPECT_NEAR(lgamma_r(x, &part), -0.0562437f);
    EXPECT(part, -1);
    EXPECT_NEAR(sincos(x, outputs + 1), -0.598472f);
    EXPECT_NEAR(outputs[1], -0.801144f);
}

static void common_and_geometric(global uint* checks, float x) {
    float3 side = (float3)(2, 3, 6) * (x / -2.5f);
    EXPECT_BITS(clamp(x, -1.0f, 1.0f), -1.0f);
    EXPECT_BITS(max(x, 1.0f) + min(x, 1.0f), -1.5f);
    EXPECT_NEAR(mix(x, 1.5f, 0.25f), -1.5f);
    EXPECT_BITS(step(-3.0f, x), 1.0f);
    EXPECT_NEAR(smoothstep(-3.0f, -2.0f, x), 0.5f);
    EXPECT_BITS(sign(x), -1.0f);
    EXPECT_NEAR(clamp(side, 2.5f, 4.0f).z + fmax(side, 2.5f).x, 6.5f);
    EXPECT_NEAR(dot(side, side), 49);
    EXPECT_NEAR(cross(side, (float3)(1, 0, 0)).y, 6);
    EXPECT_NEAR(length(side), 7);
    EXPECT_NEAR(distance(side, -side), 14);
    EXPECT_NEAR(normalize(side).y, 3.0f / 7);
    EXPECT_NEAR(fast_length(side), 7);
    EXPECT_NEAR(fast_distance(side, -side), 14);
    EXPECT_NEAR(fast_normalize(side).z, 6.0f / 7);
}

static void relational(global uint* checks, float x) {
    float missing = OPAQUE(NAN), huge = OPAQUE(INFINITY);
    EXPECT(isequal(x, x) + 2 * isequal(missing, missing) + 4 * isnotequal(missing, missing), 5);
    EXPECT(isgreater(x, x) + 2 * isgreaterequal(x, x) + 4 * isless(x, huge) + 8 * islessequal(missing, x), 6);
    EXPECT(islessgreater(x, huge) + 2 * islessgreater(x, missing), 1);
    EXPECT(isordered(x, missing) + 2 * isunordered(x, missing), 2);
    EXPECT(isfinite(x) + 2 * isfinite(huge) + 4 * isinf(huge) + 8 * isnormal(x), 13);
    EXPECT(signbit(x), 1);
    EXPECT_BITS(select(1.0f, x, 7), -2.5f);
    EXPECT_BITS(bitselect(1.0f, x, -0.0f), -1.0f);
}

kernel void root(global uint* checks, float x, global float* outputs) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        rounding_and_parts(checks, outputs, x);
        common_and_geometric(checks, x);
        relational(checks, x);
    });
}
