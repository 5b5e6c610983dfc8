// What a launch is given, beside its seed.
typedef struct {
    global uint* heap; // Word 0 counts the words that are taken.
    global uint* sums;
    global uint* cells; // One for each work-item.
    global uint* tally;
    global uint* watched; // The cell that the launch's flag makes final.
    global uint* joined;  // The tally that its events make final, if any.
    uint fuel;
} Context;

typedef struct { uchar low; ulong high; ushort middle[3]; } Parts;

static uint scramble(uint value, uint other) {
    uint product = (value ^ other) * 0x9e3779b1u + other;
    return product ^ (product >> 15);
}

static global uint* allocate(global uint* heap, uint words) { return heap + 1 + atomic_add(heap, words); }

static uint linear_index(uint3 id) { return id.x + get_global_size(0) * (id.y + get_global_size(1) * id.z); }

static uint first_in_group(uint index) {
    return index - linear_index((uint3)(get_local_id(0), get_local_id(1), get_local_id(2)));
}

static uint far_item(uint index) {
    return (index * 7 + 3) % (uint)(get_global_size(0) * get_global_size(1) * get_global_size(2));
}

static uint first_value(Context context, uint index, uint seed) {
    return scramble(scramble(seed, *context.watched ^ (context.joined ? *context.joined : 0)), index);
}

static uint position(uint axis) { return get_global_id(axis) + (get_global_size(axis) << 16); }

static uint position_in_group(uint axis) {
    return get_local_id(axis) + (get_local_size(axis) << 10) + (get_group_id(axis) << 20);
}

static uint remember(private uint* memory, uint value) {
    memory[value % 4] ^= value;
    return memory[(value >> 8) % 4];
}

static uint swap(uint* word, uint value) {
    uint old = *word;
    *word = value;
    return old;
}

// Each item has two words of local memory: one to exchange through, and one to swap with.
static uint exchange(local uint* shared, uint value, uint distance) {
    uint lane = get_local_linear_id(), lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);
    for (uint round = 0; round < (get_group_id(0) + distance) % 3; round++) {
        shared[2 * lane] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = scramble(value, shared[2 * ((lane + distance) % lanes)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

static void finish(Context context, uint index, uint task, uint value) {
    context.cells[index] = value;
    atomic_add(context.sums + task, value);
    atomic_add(context.tally, value);
}
