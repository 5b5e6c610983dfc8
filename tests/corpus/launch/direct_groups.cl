// A root with barriers that launches nothing finds its group's first item.
//! global 32
//! local 16
//! arg out = int[34]
//! expect out = 0 16x15 0 16x15 120 376
kernel void root(global int* out) {
    size_t item = get_global_id(0), first = get_group_id(0) * get_local_size(0);
    out[item] = get_local_size(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_dec(out + first);
    int sum = work_group_reduce_add((int)item);
    if (item == first) out[32 + get_group_id(0)] = sum;
}
