// The BLAS steps of a conjugate-gradient solve, as ordinary OpenCL 1.2 kernels. The peers include
// this file too. The matrix is tridiagonal and wraps around, and `n` is a multiple of GROUP.

#define GROUP 256
#define DIAGONAL 2.1f

#ifndef GROUP_MEMORY
#define GROUP_MEMORY local
#endif

kernel void begin(global const float* b, global float* x, global float* r, global float* p) {
    size_t i = get_global_id(0);
    x[i] = 0;
    r[i] = p[i] = b[i];
}

kernel void gemv(global const float* p, global float* q, uint n) {
    size_t i = get_global_id(0);
    q[i] = DIAGONAL * p[i] - p[(i ? i : n) - 1] - p[i + 1 < n ? i + 1 : 0];
}

// Adds up `value` over the group, and stores the sum.
static void store_sum(local float* words, float value, global float* sum) {
    size_t item = get_local_id(0);
    words[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 16) {
        for (uint k = 16; k < GROUP; k += 16) value += words[item + k];
        words[item] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        for (uint k = 1; k < 16; k++) value += words[k];
        *sum = value;
    }
}

// Each group leaves its part of the product in `sums`, from `first` on.
kernel void dot_parts(global const float* a, global const float* b, global float* sums, uint first) {
    GROUP_MEMORY float words[GROUP];
    size_t i = get_global_id(0);
    store_sum(words, a[i] * b[i], sums + first + get_group_id(0));
}

// One group adds up those parts.
kernel void dot_total(global const float* parts, uint count, global float* scalars, uint slot) {
    GROUP_MEMORY float words[GROUP];
    float value = 0;
    for (uint i = get_local_id(0); i < count; i += GROUP) value += parts[i];
    store_sum(words, value, scalars + slot);
}

// Iteration k keeps r.r in `scalars[slot]` and p.q after it, where `slot` is 2k.
kernel void axpy(global const float* scalars, uint slot, global const float* p, global const float* q,
                 global float* x, global float* r) {
    size_t i = get_global_id(0);
    float alpha = scalars[slot] / scalars[slot + 1], along = p[i], across = q[i], old_x = x[i], old_r = r[i];
    x[i] = old_x + alpha * along;
    r[i] = old_r - alpha * across;
}

kernel void xpay(global const float* scalars, uint slot, global const float* r, global float* p) {
    size_t i = get_global_id(0);
    p[i] = r[i] + scalars[slot + 2] / scalars[slot] * p[i];
}

// Counts the solves that gave the expected value, so that a fault in any one of them shows.
kernel void tally(global const float* x, global const float* expected, global uint* hits) {
    size_t i = get_global_id(0);
    hits[i] += fabs(x[i] - expected[i]) < 1e-3f;
}
