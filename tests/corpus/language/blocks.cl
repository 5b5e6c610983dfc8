// Blocks called directly, held in variables and at program scope, nested, and enqueued from variables.
//! global 2
//! checks 2 * (7 + 3 + 2)
//! launches 2 * 3
//! foreign
#include "../check.h"

typedef int (^Unary)(int);
typedef struct { int low, high; } Pair;

int (^const square)(int) = ^(int value) { return value * value; };
void (^const idle)(void) = ^{};

kernel void root(global uint* checks) {
    int id = get_global_id(0), base = 10 + id;
    Unary add_base = ^(int value) { return value + base; };
    Unary alias = add_base;
    Pair (^split)(int) = ^(int value) { return (Pair){value % base, value / base}; };
    int counter = 0;
    int* cursor = &counter;
    void (^bump)(void) = ^{ ++*cursor; };
    base = 1000;

    EXPECT(add_base(1), 11 + id);
    EXPECT(alias(2), 12 + id);
    EXPECT(square(id + 3), id ? 16 : 9);
    EXPECT(^{ return base; }(), 1000);
    EXPECT(split(57).low, id ? 2 : 7);
    EXPECT(^(int outer) { return ^(int inner) { return outer * inner + id; }(6); }(7), 42 + id);
    bump();
    bump();
    EXPECT(counter, 2);

    void (^child)(void) = ^{
        Unary twice = ^(int value) { return 2 * value + id; };
        EXPECT(twice(square(base)), 2000000 + id);
    };
    child();
    child();
    enqueue_kernel(AT_ONCE, ndrange_1D(1), child);
    enqueue_kernel(AFTER_KERNEL, ndrange_1D(2), child);
    enqueue_kernel(AT_ONCE, ndrange_1D(2), idle);
}
