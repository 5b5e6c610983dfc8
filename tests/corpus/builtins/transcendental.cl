// The transcendental functions, with their half_ and native_ forms, against double-precision values.
//! arg x = float 0.375
//! arg y = float 2.5
//! checks 42 + 2*14
#include "../check.h"

#define APPROXIMATE(call, expected)                                  \
    EXPECT(fabs(half_##call - expected) < 0.02f, true);              \
    EXPECT(fabs(native_##call - expected) < 0.02f, true)

kernel void root(global uint* checks, float x, float y) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{
        EXPECT_NEAR(acos(x), 1.1864f);
        EXPECT_NEAR(acosh(y), 1.5668f);
        EXPECT_NEAR(acospi(x), 0.377643f);
        EXPECT_NEAR(asin(x), 0.384397f);
        EXPECT_NEAR(asinh(x), 0.366725f);
        EXPECT_NEAR(asinpi(x), 0.122357f);
        EXPECT_NEAR(atan(x), 0.358771f);
        EXPECT_NEAR(atanh(x), 0.394229f);
        EXPECT_NEAR(atanpi(x), 0.1142f);
        EXPECT_NEAR(cbrt(x), 0.721125f);
        EXPECT_NEAR(cos(x), 0.930508f);
        EXPECT_NEAR(cosh(x), 1.07114f);
        EXPECT_NEAR(cospi(x), 0.382683f);
        EXPECT_NEAR(erf(x), 0.404117f);
        EXPECT_NEAR(erfc(x), 0.595883f);
        EXPECT_NEAR(exp(x), 1.45499f);
        EXPECT_NEAR(exp2(x), 1.29684f);
        EXPECT_NEAR(exp10(x), 2.37137f);
        EXPECT_NEAR(expm1(x), 0.454991f);
        EXPECT_NEAR(lgamma(x), 0.863074f);
        EXPECT_NEAR(log(x), -0.980829f);
        EXPECT_NEAR(log2(x), -1.41504f);
        EXPECT_NEAR(log10(x), -0.425969f);
        EXPECT_NEAR(log1p(x), 0.318454f);
        EXPECT_NEAR(rsqrt(x), 1.63299f);
        EXPECT_NEAR(sin(x), 0.366273f);
        EXPECT_NEAR(sinh(x), 0.383851f);
        EXPECT_NEAR(sinpi(x), 0.92388f);
        EXPECT_NEAR(sqrt(x), 0.612372f);
        EXPECT_NEAR(tan(x), 0.393627f);
        EXPECT_NEAR(tanh(x), 0.358357f);
        EXPECT_NEAR(tanpi(x), 2.41421f);
        EXPECT_NEAR(tgamma(x), 2.37044f);
        EXPECT_NEAR(degrees(x), 21.4859f);
        EXPECT_NEAR(radians(x), 0.00654498f);
        EXPECT_NEAR(atan2(x, y), 0.14889f);
        EXPECT_NEAR(atan2pi(x, y), 0.0473931f);
        EXPECT_NEAR(hypot(x, y), 2.52797f);
        EXPECT_NEAR(pow(x, y), 0.0861149f);
        EXPECT_NEAR(powr(y, x), 1.41003f);
        EXPECT_NEAR(pown(-y, 3), -15.625f);
        EXPECT_NEAR(rootn(y, 3), 1.35721f);

        APPROXIMATE(cos(x), 0.930508f);
        APPROXIMATE(exp(x), 1.45499f);
        APPROXIMATE(exp2(x), 1.29684f);
        APPROXIMATE(exp10(x), 2.37137f);
        APPROXIMATE(log(x), -0.980829f);
        APPROXIMATE(log2(x), -1.41504f);
        APPROXIMATE(log10(x), -0.425969f);
        APPROXIMATE(recip(x), 2.66667f);
        APPROXIMATE(rsqrt(x), 1.63299f);
        APPROXIMATE(sin(x), 0.366273f);
        APPROXIMATE(sqrt(x), 0.612372f);
        APPROXIMATE(tan(x), 0.393627f);
        APPROXIMATE(divide(x, y), 0.15f);
        APPROXIMATE(powr(y, x), 1.41003f);
    });
}
