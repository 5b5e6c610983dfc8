// Work-group functions. Every item of a group calls them together.

static uint group_items(void) { return ITEM->local_size.x * ITEM->local_size.y * ITEM->local_size.z; }

// Item. Its group's local memory.
local uchar* clspawn_arena(void) {
  return clspawn_arena_start() + (ITEM->slot - ITEM->local_linear_id) * clspawn_setting(Setting_ArenaPerSlot);
}

// This group's words, one for each item.
static ulong* exchange(void) {
  uint first = ITEM->slot - ITEM->local_linear_id;
  if (!clspawn_setting(Setting_ExchangeBytes)) return AREA(ulong, Exchange) + first;
  return (local ulong*)(clspawn_arena_start() + clspawn_setting(Setting_ArenaBytes)) + first;
}

#define COMBINE(a, b) (how == Combine_Add ? (a) + (b) : (how == Combine_Min) == ((b) < (a)) ? (b) : (a))
#define COMBINE_FLOATS(a, b) (how == Combine_Add ? (a) + (b) : how == Combine_Min ? fmin(a, b) : fmax(a, b))

static ulong combine(uint how, uint number, ulong a, ulong b) {
  if (number == Number_Float) return as_uint(COMBINE_FLOATS(as_float((uint)a), as_float((uint)b)));
  if (number == Number_Double) return as_ulong(COMBINE_FLOATS(as_double(a), as_double(b)));
  return number == Number_Signed && how != Combine_Add ? COMBINE((long)a, (long)b) : COMBINE(a, b);
}

// Item. Reduces or scans: one item scans each segment, then every item adds up whole segments.
ulong clspawn_collect(uint scan, uint how, uint number, ulong value, ulong identity) {
  uint segment = WIDTH == 1 ? clspawn_setting(Setting_MaxGroup) : 16;
  exchange()[ITEM->local_linear_id] = value;
  clspawn_rendezvous();

  if (WIDTH == 1 ? ITEM->local_linear_id == 0 : ITEM->local_linear_id % segment == 0) {
    ulong sum = exchange()[ITEM->local_linear_id];
    uint end = lesser(ITEM->local_linear_id + segment, group_items());
    ROLLED for (uint i = ITEM->local_linear_id + 1; i < end; i++)
      exchange()[i] = sum = combine(how, number, sum, exchange()[i]);
  }
  clspawn_rendezvous();

  uint count = scan == Scan_Reduce ? group_items() : ITEM->local_linear_id + (scan == Scan_Inclusive);
  ulong result = count ? exchange()[count - 1] : identity;
  ROLLED for (uint end = segment; WIDTH > 1 && end < count; end += segment)
    result = combine(how, number, exchange()[end - 1], result);
  clspawn_rendezvous();
  return result;
}

// Item.
ulong clspawn_broadcast(ulong value, uint x, uint y, uint z) {
  if (ITEM->local_id.x == x && ITEM->local_id.y == y && ITEM->local_id.z == z) *exchange() = value;
  clspawn_rendezvous();
  value = *exchange();
  clspawn_rendezvous();
  return value;
}

#define COPY_AS(type) \
  for (uint k = 0; k < bytes / sizeof(type); k++) ((type*)target)[k] = ((const type*)source)[k]

// Item. Each item copies its share at once; `wait_group_events` is a barrier.
void clspawn_group_copy(uchar* to, const uchar* from, ulong count, ulong to_stride, ulong from_stride, ulong bytes) {
  for (ulong i = ITEM->local_linear_id; i < count; i += group_items()) {
    uchar* target = to + i * to_stride * bytes;
    const uchar* source = from + i * from_stride * bytes;
    switch (bytes) {
      case 1: COPY_AS(uchar); break;
      case 2: COPY_AS(ushort); break;
      case 4: COPY_AS(uint); break;
      case 8: COPY_AS(uint2); break;
      default: COPY_AS(uint4);
    }
  }
}
