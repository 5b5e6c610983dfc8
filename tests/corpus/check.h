// Assertions for corpus programs. A root kernel takes `global uint* checks` as its first argument;
// the runner compares the number of assertions that ran and shows the first one that failed.

// The first two arguments of enqueue_kernel.
#define AT_ONCE get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT
#define AFTER_GROUP get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP
#define AFTER_KERNEL get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL

// An array argument of ndrange_2D or ndrange_3D.
#define SIZES(...) ((private size_t[]){__VA_ARGS__})

// The words of `checks`. The runner's `Assertions` is the same layout.
enum { CHECKS_RUN, CHECKS_FAILED, FAILED_LINE, ALWAYS_ZERO, ACTUAL, EXPECTED = ACTUAL + 2 };

static void expect_at(global uint* checks, uint line, long actual, long expected) {
    atomic_inc(checks + CHECKS_RUN);
    if (actual != expected && atomic_inc(checks + CHECKS_FAILED) == 0) {
        checks[FAILED_LINE] = line;
        *(global long*)(checks + ACTUAL) = actual;
        *(global long*)(checks + EXPECTED) = expected;
    }
}

// A failure shows both values in thousandths.
static void expect_near_at(global uint* checks, uint line, float actual, float expected) {
    bool close = fabs(actual - expected) <= 1e-3f * fabs(expected) + 1e-5f;
    expect_at(checks, line, close ? 0 : (long)(actual * 1000) | 1, close ? 0 : (long)(expected * 1000) & ~1L);
}

#define EXPECT(actual, expected) expect_at(checks, __LINE__, (long)(actual), (long)(expected))
#define EXPECT_NEAR(actual, expected) expect_near_at(checks, __LINE__, actual, expected)
#define EXPECT_BITS(actual, expected) EXPECT(as_uint(actual), as_uint(expected))
#define REACHED() EXPECT(0, 0)
#define UNREACHED() EXPECT(1, 0)

// A value that no compiler can fold.
#define OPAQUE(value) (checks[ALWAYS_ZERO] ? (__typeof__(value))(0) : (value))
