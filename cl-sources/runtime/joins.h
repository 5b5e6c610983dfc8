// `WAIT_KERNEL` across workers.
//
// A launch that one worker runs needs nothing: its children stay on the stack until it has ended.
// Once it is split, each piece leaves its children in a join, and the last piece takes them all.

#define ROOT_JOIN 1u
#define JOIN_LISTS lesser(WIDTH, 32)

// Lives in a page. A list is a page times 256 plus its record count; its last record leads on.
typedef struct {
  uint pieces;
  uint lists[32];
} Join;

static global Join* join_at(uint page) { return pool_item(Pool_Pages, page); }

// Worker. The held piece has ended and has fewer than a page of children. False if it must park.
static bool defer_children(void) {
  global Join* join = join_at(WORKER->join);
  uint count = WORKER->top - WORKER->base;
  if (count) {
    if (!take_pages(1)) return false;
    fill_pages(WORKER->base, count);
    drop_to_base();
  }
  bool last = false;
  if (LANE == 0) {
    if (count) {
      uint page = SHARED->scratch[0];
      // With no earlier list, the link is to a page of no records.
      uint earlier = atomic_xchg(&join->lists[STATE->identity % JOIN_LISTS], page << 8 | (count + 1));
      write_page_record(page_at(page) + count * RECORD_QUADS, earlier >> 8, earlier & 0xff);
    }
    handover_fence();
    last = atomic_dec(&join->pieces) == 1;
    if (last) handover_fence();
  }
  WORKER->phase = from_first_lane(last) ? Phase_Releasing : Phase_Free;
  return true;
}

// Worker. Takes over the children of all pieces.
static void release_children(void) {
  sync();
  FOR_LANES(i, JOIN_LISTS) {
    uint list = atomic_xchg(&join_at(WORKER->join)->lists[i], 0);
    if (list) write_page_record(push(ALONE), list >> 8, list & 0xff);
  }
  sync();
  absorb_pushes();
  if (WORKER->join != ROOT_JOIN) give_page(WORKER->join);
  WORKER->phase = Phase_Free;
}
