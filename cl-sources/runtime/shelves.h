// Hand-over on the batched path.
//
// What one launch wrote is safe to read in the next. So workers put their surplus on a shelf as a
// launch ends, and in the next one each takes from it whenever it runs out. A shelf is only stocked
// once the one before it is empty. Its records count as busy workers in the census.

#define SHELVES (&STATE->control->shelves)
// The shelf that is taken from in this launch. Nothing in this launch writes the word.
#define GENERATION_NOW (SHELVES->generations[STATE->launch.number & 1])

// The part of the census that has to wait for the next launch.
static global uint* parked_count(void) { return &SHELVES->parked[STATE->launch.number & 1]; }

static global Shelf* shelf(uint ahead) { return &SHELVES->shelves[(GENERATION_NOW + ahead) % 3]; }
static uint shelf_capacity(void) { return lesser(STATE->launch.workers * PAGE_RECORDS, MOST_SHELVED); }
static uint shelf_stock(void) { return lesser(shelf(0)->stocked, shelf_capacity()); }
static bool shelf_is_empty(void) { return peek(&shelf(0)->taken) >= shelf_stock(); }

// Two shelves take turns in the workers' homes.
static global uint4* shelved(uint ahead, uint index) {
  global uint4* both = (global uint4*)(home_of(index / PAGE_RECORDS) + clspawn_area(Area_Mail));
  return both + ((GENERATION_NOW + ahead) % 2 * PAGE_RECORDS + index % PAGE_RECORDS) * RECORD_QUADS;
}

// Lane. The next launch takes from a shelf no older than this.
static void pass_shelf_on(uint ahead) {
  atomic_max(&SHELVES->generations[~STATE->launch.number & 1], GENERATION_NOW + ahead);
}

// One lane of each launch. Clears the counts that this launch does not use.
static void turn_shelves(void) {
  pass_shelf_on(!shelf_stock());
  shelf(2)->stocked = shelf(2)->taken = SHELVES->parked[~STATE->launch.number & 1] = 0;
}

// Worker. Reserves up to `wanted` places on the next shelf, from `Shared.receivers[0]`, and counts them.
static uint reserve_shelf(uint wanted) {
  uint count = 0;
  sync();
  if (LANE == 0) {
    uint first = SHARED->receivers[0] = atomic_add(&shelf(1)->stocked, wanted);
    count = lesser(wanted, shelf_capacity() - lesser(first, shelf_capacity()));
    atomic_add(parked_count(), count);
    atomic_add(&PROGRESS->census, count);
    atomic_add(&PROGRESS->shares, count);
  }
  return from_first_lane(count);
}

// Lane 0. The first record that this worker has taken, times 256, plus how many.
static uint take_ticket(void) {
  // Each comes back several times, so that the quick ones take more.
  uint stock = shelf_stock(), wanted = clamp(stock / (4 * STATE->launch.workers), 1u, PAGE_RECORDS);
  uint first = stock ? lesser(atomic_add(&shelf(0)->taken, wanted), stock) : 0, count = lesser(wanted, stock - first);
  if (count && first + count == stock) pass_shelf_on(1);
  uint change = (count || has_postponed()) - !WORKER->listed - count;
  if (change) atomic_add(&PROGRESS->census, change);
  return first << 8 | count;
}

// Worker, with nothing to do. False if the shelf is empty.
static bool take_from_shelf(void) {
  uint ticket = from_first_lane(LANE == 0 ? take_ticket() : 0), count = ticket & 0xff;
  if (!start_over(count)) return false;
  sync();
  FOR_LANES(i, count) push_copy(shelved(0, (ticket >> 8) + i));
  sync();
  absorb_pushes();
  return true;
}
