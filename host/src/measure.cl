// The kernels of Device::measure, in OpenCL C 1.2.

// Four independent chains of float4, so that a multiply-add never waits for the one before.
// One round is 32 floating-point operations.
kernel void compute(global float4* out, uint rounds) {
    float4 a = (float4)(0, 1, 2, 3) + get_global_id(0), b = a + 4, c = a + 8, d = a + 12;
    for (uint round = 0; round < rounds; round++) {
        a = mad(a, 0.999f, 1.0f);
        b = mad(b, 0.999f, 1.0f);
        c = mad(c, 0.999f, 1.0f);
        d = mad(d, 0.999f, 1.0f);
    }
    out[get_global_id(0)] = a + b + c + d;
}

// Reads and writes 16 bytes for each work-item.
kernel void stream(global uint4* data) {
    data[get_global_id(0)] += 1;
}
