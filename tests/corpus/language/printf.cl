// printf from the root and from children: conversions, vectors, strings and escapes.
//! prints root 7 -3 ff 1099511627776
//! prints child 0 of "two" 2.50
//! prints child 1 of "two" 3.50
//! prints 1,2,3,4 100% back\slash ??/ x
#include "../check.h"

kernel void root(void) {
    printf("root %u %d %x %ld\n", 7u, -3, 255, 1L << 40);
    float base = 2.5f;
    enqueue_kernel(AT_ONCE, ndrange_1D(2), ^{
        int id = get_global_id(0);
        printf("child %d of \"%s\" %.2f\n", id, "two", base + id);
        if (id) printf("%v4hld 100%% back\\slash ?\?/ %c\n", (int4)(1, 2, 3, 4), 'x');
    });
}
