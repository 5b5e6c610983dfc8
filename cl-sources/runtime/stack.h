// A worker's stack of launch records.
//
// Records live in global memory. A record's weight is the number of lanes that it takes in a
// packed round, or more than a round has if it must run alone. One local atomic gives a push both
// its place and the weight below it, so no round needs a prefix sum.

#define ALONE (WIDTH + 1)
#define PUSH_SHIFT 20
#define PUSHED_WEIGHT(pushed) ((pushed) & ((1u << PUSH_SHIFT) - 1))

static global uint4* stack_record(uint position) {
  return AREA(uint4, Stack) + position % STACK_RECORDS * RECORD_QUADS;
}

static uint weight_below(uint position) { return WIDTH > 1 ? SHARED->below[position % STACK_RECORDS] : 0; }

static void set_weight_below(uint position, uint weight) {
  if (WIDTH > 1) SHARED->below[position % STACK_RECORDS] = weight;
}

static uint stack_depth(void) { return WORKER->top - WORKER->bottom; }
static uint stack_weight(void) { return WORKER->weight_top - WORKER->weight_bottom; }

static uint record_weight(uint task, uint begin, uint end, uint join) {
  return task == TASK_PAGE || join || end - begin > WIDTH ? ALONE : end - begin;
}

// Lanes may push again while others still read the last count, so the counter keeps moving on.
static local uint* push_counter(uint ahead) {
  return &SHARED->pushed[WIDTH == 1 ? 0 : (WORKER->absorptions + ahead) % 4];
}

// Lane. The caller writes the record; the worker sees it after `absorb_pushes`.
static global uint4* push(uint weight) {
  uint before = add_shared(push_counter(0), 1u << PUSH_SHIFT | weight);
  uint position = WORKER->top + (before >> PUSH_SHIFT);
  set_weight_below(position, WORKER->weight_top + PUSHED_WEIGHT(before));
  STATE->pushes_seen = (before >> PUSH_SHIFT) + 1;
  return stack_record(position);
}

// Item of a resumable task. Leaves room for the flat tasks, and for the one push that each lane may
// make before it sees that the stack is full.
static void await_room(void) {
  while (stack_depth() + STATE->pushes_seen >= STACK_RECORDS - ROUND_RESERVE - MAX_WIDTH) clspawn_yield();
}

// Worker, after a `sync`.
static void absorb_pushes(void) {
  uint pushed = *push_counter(0);
  if (LANE == 0) *push_counter(2) = 0;
  WORKER->absorptions++;
  WORKER->top += pushed >> PUSH_SHIFT;
  WORKER->weight_top += PUSHED_WEIGHT(pushed);
  WORKER->peak = max(WORKER->peak, stack_depth());
}

static void copy_record(global uint4* to, const global uint4* from) {
  for (uint quad = 0; quad < RECORD_QUADS; quad++) to[quad] = from[quad];
}

// Lane.
static void push_copy(const global uint4* record) {
  uint4 head = *record;
  copy_record(push(record_weight(head.s0, head.s1, head.s2, head.s3)), record);
}

// Lane. Writes a record that has no range and no captures.
static void write_header(global uint4* record, uint task, uint begin, uint end, uint join, uint pitch, uint owner) {
  record[0] = (uint4)(task, begin, end, join);
  record[1] = (uint4)(pitch, owner, 0, 0);
}

// Worker. Pushes `count` records that lie side by side.
static void adopt(const global uint4* records, uint count) {
  sync();
  FOR_LANES(i, count) push_copy(records + i * RECORD_QUADS);
  sync();
  absorb_pushes();
}

static bool has_postponed(void) { return EVENTS && !PERSISTENT && WORKER->postponed; }

// Worker, with an empty stack, once it knows how many records it gets. False if none.
static bool start_over(uint records) {
  WORKER->listed = !records && !has_postponed();
  if (!records) return false;
  // That keeps the stack's busy end in the caches.
  WORKER->bottom = WORKER->top = WORKER->weight_bottom = WORKER->weight_top = 0;
  WORKER->has_worked = true;
  return true;
}

// Worker. From here on, pushes are children of the work in progress.
static void mark_base(void) {
  WORKER->base = WORKER->top;
  WORKER->weight_base = WORKER->weight_top;
}

static void drop_to_base(void) {
  WORKER->top = WORKER->base;
  WORKER->weight_top = WORKER->weight_base;
}

// Worker. Forgets the `count` oldest records.
static void drop_bottom(uint count) {
  WORKER->bottom += count;
  WORKER->weight_bottom = WORKER->bottom == WORKER->top ? WORKER->weight_top : weight_below(WORKER->bottom);
}
