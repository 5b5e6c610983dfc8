// The kernels of Device::measure, in OpenCL C 1.2. The host defines CHAINS, LANES, and Vector as
// the device's own vector of so many floats.

// Independent chains, so that a multiply-add never waits for the one before. The hint keeps a CPU
// driver from vectorising across work-items as well, which would run out of registers.
__attribute__((vec_type_hint(Vector)))
kernel void compute(global float* out, uint rounds) {
    union { Vector all; float each[LANES]; } lanes;
    for (int lane = 0; lane < LANES; lane++) lanes.each[lane] = get_global_id(0) + lane;
    Vector chains[CHAINS];
    #pragma unroll
    for (int i = 0; i < CHAINS; i++) chains[i] = lanes.all + (float)i;
    // PoCL turns a loop of one length for all inside out, and then keeps the chains in memory.
    rounds += get_global_id(0) >> 40;
    for (uint round = 0; round < rounds; round++) {
        #pragma unroll
        for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * 0.999f + 1.0f;
    }
    #pragma unroll
    for (int i = 0; i < CHAINS; i++) lanes.all += chains[i];
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += lanes.each[lane];
    out[get_global_id(0)] = sum;
}

// Reads and writes 16 bytes for each work-item.
kernel void stream(global uint4* data) {
    data[get_global_id(0)] += 1;
}
