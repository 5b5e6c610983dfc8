// Runs of leaves: launches of middling size that push nothing need no barrier between them.
//
// The lanes walk down the stack at their own pace, so one that waits for memory holds up no other.
// Each record starts at the lane where the last one ended.

// Smaller launches are better packed side by side.
#define FEWEST_LEAF_SLOTS (WIDTH / 8)
#define CHUNKS_PER_RUN 2

static bool is_leaf(const global Header* record) {
  uint task = record->task, slots = record->end - record->begin;
  return !(task & (TASK_GROUPED | TASK_RESUMABLE | TASK_LAUNCHES)) & ((task & TASK_INDEX_MASK) < TASK_NOTHING) &
         !record->join & (slots >= FEWEST_LEAF_SLOTS) & (slots <= chunk_of(task));
}

static const global Header* newest_header(void) { return (global Header*)stack_record(WORKER->top - 1); }

// A lone record may be better cut into pieces.
static bool starts_leaf_run(void) {
  return LEAF_RUNS && stack_depth() > 1 && weight_of_newest(1) >= FEWEST_LEAF_SLOTS && is_leaf(newest_header());
}

static void pop_leaf(void) {
  WORKER->weight_top = weight_below(--WORKER->top);
  mark_base();
}

// Worker, after the leaf in `RECORD`. Takes the next one, if any. `done` counts the run's slots.
static bool take_next_leaf(Share* share, uint* done) {
  *done += divide_up(RECORD->end - RECORD->begin, ROW_LANES) * ROW_LANES;
  if (!stack_depth() || *done >= CHUNKS_PER_RUN * chunk_of(RECORD->task)) return false;
  if (!is_leaf(newest_header()) | (EVENTS && newest_header()->owner != RECORD->owner)) return false;
  pop_leaf();
  clspawn_load_record(stack_record(WORKER->top));
  // The first leaf's count keeps the owner from completing until the round has ended.
  if (EVENTS && RECORD->owner && LANE == 0) atomic_dec(&cell_at(RECORD->owner)->pending);
  share->first = RECORD->begin + (LANE - *done) % WIDTH;
  share->end = RECORD->end;
  return true;
}
