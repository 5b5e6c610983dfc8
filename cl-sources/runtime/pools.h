// Pages and cells. A lane keeps a few free ones; the host recycles the rest and grows the pools.

#define POOL_SHAPE(field) \
  (pool == Pool_Pages ? STATE->launch.pools[Pool_Pages].field : STATE->launch.pools[Pool_Cells].field)

static uint pool_item_bytes(uint pool) {
  uint record = RECORD_QUADS * sizeof(uint4);
  return pool == Pool_Pages ? PAGE_RECORDS * record : CELL_HEADER_BYTES + record;
}

static global void* pool_item(uint pool, uint index) {
  return (pool == Pool_Pages ? STATE->pages : STATE->cells) + (ulong)index * pool_item_bytes(pool);
}

// An index times 256, plus the length of the list. The first word of a free item holds the next.
static private uint* free_list(uint pool) {
  return pool == Pool_Pages ? &STATE->lane.free_pages : &STATE->lane.free_cells;
}

static global uint* recycled_items(uint pool) { return pool_item(pool, POOL_SHAPE(capacity)); }

// Lane. Returns 0, and tells the host, if the pool is empty.
static uint pool_take(uint pool) {
  uint index = *free_list(pool) >> 8;
  if (index) {
    *free_list(pool) = *(global uint*)pool_item(pool, index);
    return index;
  }
  uint ticket = atomic_inc(&PROGRESS->pools[pool].taken);
  if (ticket < POOL_SHAPE(recycled)) return recycled_items(pool)[ticket];
  index = POOL_SHAPE(fresh) + (ticket - POOL_SHAPE(recycled));
  if (index < POOL_SHAPE(capacity)) return index;
  poke(&PROGRESS->pools[pool].starved, 1);
  return 0;
}

// Lane. No other worker may touch the item any more in this launch.
static void pool_give(uint pool, uint index) {
  uint list = *free_list(pool), length = list & 0xff;
  if (length < (WIDTH == 1 ? 255 : 4)) {
    *(global uint*)pool_item(pool, index) = list;
    *free_list(pool) = index << 8 | (length + 1);
  } else {
    recycled_items(pool)[POOL_SHAPE(capacity) + atomic_inc(&PROGRESS->pools[pool].returned)] = index;
  }
}
