#include "step.h"

typedef struct { char tag; float3 at; } Point;
struct __attribute__((packed)) tight { uchar first; uint second; };
typedef struct {
    short type;
    Point corners[2][3];
    struct tight tight;
    union { int whole; uchar parts[4]; } either;
    global int* next;
    bool last;
} Shape;

kernel void place(global Shape* shapes, Point by) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{
        global Shape* shape = &shapes[get_global_id(0)];
        shape->corners[1][2].at.z += by.at.z;
        shape->tight.second = shape->type + by.tag + STEP;
        shape->either.parts[1] = 9;
        shape->last = true;
    });
}

// Names that Rust or the generated module has other uses for, and every kind of parameter.
typedef struct { int a, b; } Kernels;
kernel void load(global const float3* self, Kernels type, constant Kernels* fn, local int* fn_,
                 global half* None, image2d_t in, sampler_t as, queue_t a, uchar2 _,
                 global void* any, global Point* global* set) {}
kernel void match() {}
