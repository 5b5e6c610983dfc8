// Forty different blocks with different captures, pending at once.
//! global 5
//! checks 5 * 40*41/2
//! launches 5 * 40
#include "../check.h"

#define TASK(n)                                                                                \
    {                                                                                          \
        ulong wide = id * (n);                                                                 \
        enqueue_kernel(AT_ONCE, ndrange_1D(n), ^{ EXPECT(wide + get_global_size(0), (id + 1) * (n)); }); \
    }
#define FIVE(n) TASK(n + 1) TASK(n + 2) TASK(n + 3) TASK(n + 4) TASK(n + 5)

kernel void root(global uint* checks) {
    uchar id = get_global_id(0);
    FIVE(0) FIVE(5) FIVE(10) FIVE(15) FIVE(20) FIVE(25) FIVE(30) FIVE(35)
}
