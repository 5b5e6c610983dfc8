// C++ for OpenCL: templates, inheritance, references, operators and lambdas.
//! std CLC++
//! foreign
//! exclude llvm19-O0: its translator leaves the built-ins of C++ for OpenCL undefined
//! exclude llvm19-O2: its translator leaves the built-ins of C++ for OpenCL undefined
//! global 4
//! local 4
//! checks 4 * 4
#include "../check.h"

namespace shapes {
template <typename T> struct Span {
    T low, high;
    Span(T low, T high) : low(low), high(high) {}
    Span operator+(const Span& other) const { return Span(low + other.low, high + other.high); }
    T length() const { return high - low; }
};

struct Named : Span<int> {
    char name = 'n';
    explicit Named(int high) : Span(0, high) {}
};
} // namespace shapes

struct CountsExit {
    int& exits;
    ~CountsExit() { exits++; }
};

template <typename Body> static void repeat(int count, Body body) {
    for (int i = 0; i < count; i++) body(i);
}

kernel void root(global uint* checks) {
    local int ring[4];
    int id = get_local_id(0), exits = 0, total = 0;
    EXPECT((shapes::Span<float>(1, 4) + shapes::Span<float>(0, id)).length(), 3 + id);
    shapes::Named named(id);
    ring[id] = named.length() + named.name;
    barrier(CLK_LOCAL_MEM_FENCE);
    int& neighbour = ring[id ^ 1];
    EXPECT(neighbour, (id ^ 1) + 'n');
    repeat(id + 1, [&](int i) {
        CountsExit guard{exits};
        total |= 1 << i;
    });
    EXPECT(exits, id + 1);
    EXPECT(total, (2 << id) - 1);
}
