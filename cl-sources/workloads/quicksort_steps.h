// What one work-group does in a quicksort. The CUDA peers include this file too.

#define GROUP 256
// The keys that one group partitions.
#define TILE 2048
// No part that is partitioned is as short as this.
#define MIN_CUTOFF 256

// Partitioning moves keys to the other of two arrays; sorted keys end in `keys`.
typedef struct {
    global uint *keys, *spare;
    // For each part being partitioned, how many keys went to its front and to its back.
    global uint* moved;
    uint cutoff;
} Sort;

typedef struct {
    uint begin, count, is_in_spare;
} Part;

typedef struct {
    uint keys[TILE];
    uint less, greater, less_before, greater_before;
} Staging;

static global uint* keys_of(Sort sort, Part part) {
    return (part.is_in_spare ? sort.spare : sort.keys) + part.begin;
}

// Parts that exist at one time do not overlap, so they have different counters.
static global uint* counters_of(Sort sort, Part part) {
    return sort.moved + part.begin / MIN_CUTOFF * 2;
}

static uint tiles_of(Part part) {
    return (part.count + TILE - 1) / TILE;
}

static uint median_of_three(Sort sort, Part part) {
    global uint* keys = keys_of(sort, part);
    uint a = keys[0], b = keys[part.count / 2], c = keys[part.count - 1];
    return max(min(a, b), min(max(a, b), c));
}

// Moves a tile's lesser keys to the front of the part in the other array, and its greater keys to
// the back. They pass through local memory, so that neighbours write neighbouring words.
static void partition_tile(Sort sort, Part part, uint tile, uint pivot, local Staging* staging) {
    uint item = get_local_id(0);
    global uint* from = keys_of(sort, part);
    global uint* to = (part.is_in_spare ? sort.keys : sort.spare) + part.begin;
    if (item == 0) staging->less = staging->greater = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = tile * TILE + item; i < min(part.count, (tile + 1) * TILE); i += GROUP) {
        uint key = from[i];
        if (key < pivot) staging->keys[atomic_inc(&staging->less)] = key;
        if (key > pivot) staging->keys[TILE - 1 - atomic_inc(&staging->greater)] = key;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item == 0) {
        staging->less_before = atomic_add(&counters_of(sort, part)[0], staging->less);
        staging->greater_before = atomic_add(&counters_of(sort, part)[1], staging->greater);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < staging->less; i += GROUP) to[staging->less_before + i] = staging->keys[i];
    for (uint i = item; i < staging->greater; i += GROUP) {
        to[part.count - 1 - staging->greater_before - i] = staging->keys[TILE - 1 - i];
    }
}

// The three parts that partitioning left. The keys of `equal` are yet to be written.
typedef struct {
    Part less, equal, greater;
} Split;

// Also clears the counters, for the part that uses them next.
static Split take_split(Sort sort, Part part) {
    global uint* counters = counters_of(sort, part);
    uint less = counters[0], greater = counters[1];
    counters[0] = counters[1] = 0;
    Split split = {
        {part.begin, less, !part.is_in_spare},
        {part.begin + less, part.count - less - greater, 0},
        {part.begin + part.count - greater, greater, !part.is_in_spare},
    };
    return split;
}

static uint padded(uint count) {
    return 1u << (32 - clz(count - 1));
}

// A bitonic sort of a short part. `keys` has room for `padded(part.count)` words.
static void sort_in_group(Sort sort, Part part, local uint* keys) {
    uint item = get_local_id(0), size = padded(part.count);
    for (uint i = item; i < size; i += GROUP) keys[i] = i < part.count ? keys_of(sort, part)[i] : ~0u;
    for (uint run = 2; run <= size; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint pair = item; pair < size / 2; pair += GROUP) {
                uint low = 2 * pair - (pair & (gap - 1));
                uint a = keys[low], b = keys[low + gap];
                if ((a > b) == ((low & run) == 0)) {
                    keys[low] = b;
                    keys[low + gap] = a;
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < part.count; i += GROUP) sort.keys[part.begin + i] = keys[i];
}
