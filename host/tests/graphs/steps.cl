// Kernels of every form that a graph treats differently. `model.rs` has the same in Rust.

typedef struct { uchar shift; uint3 lanes; ulong wide; } Mixed;

uint calls = 5;

static uint scramble(uint value, uint other) { return (value ^ other >> 3) * 0x9e3779b1u + other; }

kernel void reverse(global const uint* from, global uint* to, uint term) {
    size_t item = get_global_linear_id(), items = get_global_size(0) * get_global_size(1);
    to[item] = scramble(to[item], from[items - 1 - item] + term);
}

kernel void rotate_groups(constant uint* from, global uint* to, uint term, local uint* words) {
    uint lane = get_local_id(0), lanes = get_local_size(0);
    words[lane] = from[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[get_global_id(0)] = scramble(words[(lane + 1) % lanes], term + get_group_id(0));
}

kernel void sum_groups(global const uint* from, global uint* to, uint term) {
    uint sum = work_group_reduce_add(from[get_global_id(0)] + term);
    if (get_local_id(0) == 0) atomic_add(to, sum);
}

kernel void unpack(global const uint* from, global uint* to, Mixed mixed) {
    size_t item = get_global_id(0);
    to[item] += (from[item] >> mixed.shift) + mixed.lanes.z + (uint)(mixed.wide >> 32);
}

kernel void count_calls(global const uint* from, global uint* to, uint term) {
    calls = scramble(calls, from[0] + term);
    to[0] ^= calls;
}

kernel void from_a_child(global const uint* from, global uint* to, uint term) {
    size_t item = get_global_id(0);
    if (item % 16) return;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(16), ^{
        to[item + get_global_id(0)] -= from[item] ^ term;
    });
}
