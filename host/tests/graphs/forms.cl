// Kernels that show how a graph or a stream has run them.

kernel void ask_range(global uint* words) {
    uint seen = get_work_dim();
    for (uint axis = 0; axis < 3; axis++)
        seen = ((seen * 31 + get_global_id(axis)) * 31 + get_global_size(axis)) * 31 + get_global_offset(axis);
    words[get_global_linear_id()] += seen;
}

kernel void raise_members(global uint* global* members, uint term) {
    members[get_global_id(0)][0] += term;
}

kernel void locate(global const uint* flag, global ulong* address) { *address = (ulong)flag; }

kernel void await_flag(volatile global uint* flag, global uint* seen, ulong polls) {
    while (polls-- && !*flag) {}
    *seen = *flag;
}

// The compiler takes this for a write to `own`.
kernel void raise_flag(volatile global uint* own, ulong flag) { own[(long)(flag - (ulong)own) / 4] = 1; }
