// Events.
//
// An event counts the records that must still end before it completes: those of its own launch,
// and of descendants that have no event of their own. A launch with a wait list lies in its event's
// cell until its `unmet` count reaches zero. Whatever follows from a completion goes onto a lane's
// list of cells to settle; the batched path settles it in the next launch.
//
// With `PRIVATE_EVENTS` an item sees only the events of its own launches, none of which can start
// before it has ended. Then a cell is linked with plain stores, lives until it completes, and never fails.

#define EVENT_TAG 0x65766e74ul
#define FAILED 0x80000000u     // In `pending` and `unmet`.
#define SIGNALLED 0x40000000u  // In `pending`: a user event has its status.
#define COUNT(word) ((word) & ~(FAILED | SIGNALLED))
#define CLOSED 0xfffffffeu     // In `waiters`; the low bit says that the event failed.
#define EARLIEST 0x40000000u   // In `waiters` and links: not a link, but the first launch that waited.
#define ARMS 0x80000000u       // In a record's owner: the launch in that cell may now start.
#define OWN 0x40000000u        // In `Share.closes`: the record is the event's own launch.

enum { Settle_Arm, Settle_Wake, Settle_Free, Settle_Complete, Settle_Fail };

// The ancestors that one step completes. A slice can end only between steps.
#define MOST_CLIMBS 256

typedef struct {
  uint next, settle;  // In a lane's list. In a link: the next link, and the launch that waits.
  uint pending, references, parent, waiters, woken, unmet;
  ulong started, ended;
  global ulong* profile;
} Cell;

_Static_assert(sizeof(Cell) <= CELL_HEADER_BYTES, "the record follows the header");

static global Cell* cell_at(uint index) { return pool_item(Pool_Cells, index); }
static global uint4* record_in(uint index) { return (global uint4*)cell_at(index) + CELL_HEADER_BYTES / sizeof(uint4); }
static ulong event_handle(uint index) { return EVENT_TAG << 32 | index; }

static bool is_event(ulong event) {
  return event >> 32 == EVENT_TAG && (uint)event < STATE->launch.pools[Pool_Cells].capacity;
}

// Item. The pool may move while it waits, so no pointer into it may be kept across this or any yield.
static uint await_cell(void) {
  for (;;) {
    uint index = pool_take(Pool_Cells);
    if (index) return index;
    add_shared(&SHARED->starved, 1);
    clspawn_yield();
  }
}

// Item.
static uint new_event(uint parent, uint references, uint unmet) {
  uint index = await_cell();
  global Cell* cell = cell_at(index);
  cell->pending = 1;
  cell->references = references;
  cell->parent = parent;
  cell->waiters = 0;
  cell->unmet = unmet;
  if (PROFILES) {
    cell->started = cell->ended = clspawn_clock();
    cell->profile = 0;
  }
  return index;
}

// Lane. Access to a word that has been handed to this lane. The batched path has no fence for that.
static uint read_own(global uint* word) { return PERSISTENT ? *word : peek(word); }

static void write_own(global uint* word, uint value) {
  if (PERSISTENT)
    *word = value;
  else
    poke(word, value);
}

// Lane.
static void settle_later(uint index, uint how) {
  private uint* list = PERSISTENT ? &STATE->lane.ready : &STATE->lane.postponed;
  write_own(&cell_at(index)->next, *list);
  write_own(&cell_at(index)->settle, how);
  *list = index;
  add_shared(&SHARED->readied, 1);
}

// Lane. Whether this took the last count. If so, all that came before the others is visible.
static bool count_down(global uint* counter, bool failed, bool* any_failed) {
  if (failed) atomic_or(counter, FAILED);
  // Whoever holds the only count has nobody to release to.
  uint old = PERSISTENT ? clspawn_acquire(counter) : 0;
  if (COUNT(old) == 1) {
    poke(counter, old - 1);
  } else {
    handover_fence();
    old = atomic_dec(counter);
    if (COUNT(old) != 1) return false;
    handover_fence();
  }
  *any_failed = !PRIVATE_EVENTS && (old & FAILED);
  return true;
}

// Lane.
static void drop_reference(uint index) {
  bool unused;
  if (!PRIVATE_EVENTS && !count_down(&cell_at(index)->references, false, &unused)) return;
  if (PERSISTENT)
    pool_give(Pool_Cells, index);
  else
    settle_later(index, Settle_Free);
}

// A kernel that ran took some time, even if the clock is coarse or missing.
static void write_profile(global Cell* cell, global ulong* to) {
  to[0] = cell->ended - cell->started + 1;
  to[1] = clspawn_clock() - cell->started + 1;
}

// Lane. One record of this event has ended, and may have been counted already as its last.
// Completion may run up through its ancestors.
static void count_off(uint index, bool failed, bool was_last) {
  ROLLED for (uint climbs = 0; index && (was_last || count_down(&cell_at(index)->pending, failed, &failed)); climbs++) {
    if (climbs == MOST_CLIMBS) return settle_later(index, failed ? Settle_Fail : Settle_Complete);
    was_last = false;
    global Cell* cell = cell_at(index);
    uint parent = cell->parent;
    if (PROFILES && cell->profile) write_profile(cell, cell->profile);
    // Orders the event's work before a later subscriber finds it closed.
    if (!PRIVATE_EVENTS) handover_fence();
    uint waiters = PRIVATE_EVENTS ? cell->waiters : atomic_xchg(&cell->waiters, CLOSED | failed);
    if (waiters) {
      if (!PRIVATE_EVENTS) handover_fence();
      write_own(&cell->woken, waiters);
      settle_later(index, Settle_Wake);
    } else {
      drop_reference(index);
    }
    index = parent;
  }
}

// Item. Makes the launch in cell `waiter` wait for `event`; false if that has already completed.
static bool subscribe(uint waiter, uint event) {
  if (!PRIVATE_EVENTS) handover_fence();
  uint head = PRIVATE_EVENTS ? cell_at(event)->waiters : atomic_cmpxchg(&cell_at(event)->waiters, 0, waiter | EARLIEST);
  if (!head) {
    if (PRIVATE_EVENTS) cell_at(event)->waiters = waiter | EARLIEST;
    return true;
  }
  uint link = await_cell();
  global uint* waiters = &cell_at(event)->waiters;
  poke(&cell_at(link)->settle, waiter);
  // A failed exchange means that another lane got through, so this cannot spin for ever.
  while (head < CLOSED) {
    poke(&cell_at(link)->next, head);
    if (PRIVATE_EVENTS) {
      *waiters = link;
      return true;
    }
    handover_fence();
    uint found = atomic_cmpxchg(waiters, head, link);
    if (found == head) return true;
    head = found;
  }
  handover_fence();
  pool_give(Pool_Cells, link);
  if (head & 1) atomic_or(&cell_at(waiter)->unmet, FAILED);
  return false;
}

// Lane. One condition of a waiting launch is met. Pushes at most one record.
static void meet(uint waiter, bool failed) {
  if (!count_down(&cell_at(waiter)->unmet, failed, &failed)) return;
  STATE->waiting--;
  uint task = record_in(waiter)->s0;
  if (failed) {
    if ((task & TASK_INDEX_MASK) != TASK_NOTHING) atomic_inc(&PROGRESS->cancelled);
    return count_off(waiter, true, false);
  }
  push_copy(record_in(waiter));
  if (!(task & TASK_OWNS_EVENT)) drop_reference(waiter);
}

// Lane. One step through this lane's list. Pushes at most one record.
static void settle_step(void) {
  uint index = STATE->lane.ready;
  global Cell* cell = cell_at(index);
  uint how = read_own(&cell->settle), link = how == Settle_Wake ? read_own(&cell->woken) : 0;
  uint rest = link && !(link & EARLIEST) ? read_own(&cell_at(link)->next) : 0;
  if (rest)
    write_own(&cell->woken, rest);
  else
    STATE->lane.ready = read_own(&cell->next);
  if (how == Settle_Free) return pool_give(Pool_Cells, index);
  if (how >= Settle_Complete) return count_off(index, how == Settle_Fail, true);

  uint waiter = index;
  bool failed = false;
  if (link) {
    waiter = rest ? read_own(&cell_at(link)->settle) : link & ~EARLIEST;
    failed = !PRIVATE_EVENTS && (peek(&cell->waiters) & 1);
    if (rest)
      pool_give(Pool_Cells, link);
    else
      drop_reference(index);
  }
  meet(waiter, failed);
}

// Lane, once a round has ended. `closes` is from `Share`.
static void close_record(uint closes) {
  uint index = closes & ~(ARMS | OWN);
  if (PROFILES && (closes & OWN)) cell_at(index)->ended = clspawn_clock();
  if (!PRIVATE_EVENTS && (closes & ARMS))
    settle_later(index, Settle_Arm);
  else
    count_off(index, false, false);
}

// Item. A record whose only effect is to end, once this item has.
static void push_signal(uint owner) {
  await_room();
  write_header(push(1), TASK_NOTHING, 0, 1, 0, 1, owner);
}

// Item. The built-in functions of the same names.
ulong clspawn_create_user_event(void) { return event_handle(new_event(0, 1, 0)); }

void clspawn_retain_event(ulong event) {
  if (!PRIVATE_EVENTS && is_event(event)) atomic_inc(&cell_at(event)->references);
}

void clspawn_release_event(ulong event) {
  if (!PRIVATE_EVENTS && is_event(event)) drop_reference(event);
}

uint clspawn_is_valid_event(ulong event) { return is_event(event) && peek(&cell_at(event)->references); }

void clspawn_set_user_event_status(ulong event, int status) {
  if (PRIVATE_EVENTS || !is_event(event) || status > CL_COMPLETE) return;
  if (atomic_or(&cell_at(event)->pending, SIGNALLED | (status < 0 ? FAILED : 0)) & SIGNALLED) return;
  if (status < 0) atomic_cmpxchg(&PROGRESS->failure, 0, status);
  clspawn_retain_event(event);
  push_signal(event);
}

void clspawn_capture_event_profiling_info(ulong event, global ulong* to) {
  if (!is_event(event)) return;
  global Cell* cell = cell_at(event);
  cell->profile = to;
  handover_fence();
  if (COUNT(peek(&cell->pending)) == 0) write_profile(cell, to);
}
