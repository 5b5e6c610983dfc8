// A round: the lanes take work-items from the newest records, run them, and meet again.
//
// Small launches are packed side by side, whole, so their children never need to wait for more than
// the round. A launch wider than the worker runs alone; a large one is held and run in chunks.

static uint closing_owner(void) { return EVENTS ? RECORD->owner | (RECORD->task & TASK_OWNS_EVENT ? OWN : 0) : 0; }

static Share share_of(Seat seat) {
  uint first = RECORD->begin + seat.slot;
  uint kind = RECORD->end - RECORD->begin == WIDTH ? Round_Row : Round_Any;
  return (Share){first, seat.active ? first + 1 : 0, seat.active && seat.slot == 0 ? closing_owner() : 0, kind};
}

// Worker. Takes the next chunk of the held record, which is in `RECORD`.
static Share take_chunk(void) {
  Worker* worker = WORKER;
  uint task = RECORD->task, begin = worker->cursor;
  worker->cursor += lesser(worker->limit - begin, whole_groups(chunk_of(task), RECORD->pitch));
  bool finished = worker->cursor == worker->limit;
  if (finished) {
    worker->phase = worker->join ? Phase_Deferring : Phase_Free;
  } else if ((task & (TASK_LAUNCHES | TASK_DEFERS)) == TASK_LAUNCHES) {
    // The rest goes back under this chunk's children: depth first bounds memory.
    if (LANE == 0) {
      RECORD->begin = worker->cursor;
      RECORD->end = worker->limit;
      clspawn_store_record(stack_record(worker->top));
      set_weight_below(worker->top, worker->weight_top);
    }
    worker->top++;
    worker->weight_top += ALONE;
    mark_base();
    worker->phase = Phase_Free;
  }
  uint kind = worker->cursor - begin == WIDTH ? Round_Row : Round_Any;
  return (Share){begin + LANE, worker->cursor, finished && LANE == 0 ? closing_owner() : 0, kind};
}

// Worker. Whether the launch in `RECORD` is better run as a kernel of its own; if so, marks it.
static bool goes_to_host(uint task, uint slots) {
  bool is_whole_child = task != clspawn_root_task() && !RECORD->begin && !(EVENTS && RECORD->owner);
  if (!(task & TASK_DIRECT) || !is_whole_child || slots / grain_of(task) < STATE->launch.direct_grains) return false;
  uint entry = from_first_lane(LANE == 0 ? atomic_inc(&PROGRESS->direct) : 0);
  if (entry < DIRECT_LAUNCHES) RECORD->join = FOR_THE_HOST + entry;
  return entry < DIRECT_LAUNCHES;
}

// Worker. Pops the record in `RECORD`. False if it cannot simply run as one round.
static bool take_alone(void) {
  Worker* worker = WORKER;
  worker->top--;
  worker->weight_top -= ALONE;
  mark_base();
  uint task = RECORD->task, slots = RECORD->end - RECORD->begin;
  if (task == TASK_PAGE) {
    adopt(page_at(RECORD->begin), RECORD->end);
    if (RECORD->begin) give_page(RECORD->begin);
    return false;
  }
  if (goes_to_host(task, slots)) return true;
  bool is_short = slots == RECORD->pitch || (slots <= chunk_of(task) && pieces_of(slots, task, RECORD->pitch) < 2);
  if (!RECORD->join && is_short) return true;
  sync();
  if (LANE == 0) clspawn_store_record(AREA(uint4, Held));
  sync();
  worker->phase = Phase_Holding;
  worker->cursor = RECORD->begin;
  worker->limit = RECORD->end;
  worker->join = DEFERS ? RECORD->join : 0;
  worker->meetings = worker->crew_slots = 0;
  return false;
}

static global uint4* suspended_lane(void) { return AREA(uint4, Suspended) + LANE * (RECORD_QUADS + 1); }

// Worker. Loads `RECORD` and the lane's share of it. False if it only rearranged the stack.
static bool begin_round(Share* share) {
  Worker* worker = WORKER;
  bool resuming = RESUMES && worker->pass != Pass_First, holding = worker->phase == Phase_Holding;
  bool leaves = !resuming && !holding && starts_leaf_run();
  bool packed = WIDTH > 1 && !resuming && !holding && !leaves && weight_of_newest(1) <= WIDTH;
  Seat seat = packed ? find_seat(false) : (Seat){0, LANE, true};
  if (clspawn_setting(Setting_Bins) && packed) seat = bin_by_task(seat);
  clspawn_load_record(resuming ? suspended_lane() : holding ? held_record() : record_of(seat));
  if (resuming) {
    *share = *(global Share*)(suspended_lane() + RECORD_QUADS);
  } else if (holding) {
    *share = take_chunk();
  } else {
    if (leaves)
      pop_leaf();
    else if (!packed && !take_alone())
      return false;
    *share = share_of(seat);
    if (!packed) share->end = RECORD->end;
    if (leaves) share->kind = Round_Leaves;
  }
  // Every lane has its record, so pushes may now overwrite the stack.
  sync();
  if (packed) {
    worker->top = SHARED->cut[0];
    worker->weight_top = SHARED->cut[1];
    mark_base();
  }
  return true;
}

static bool stack_fits_round(void) { return stack_weight() - 1 < CROWD; }

// Worker. The same when the whole stack fits into a round and nothing else is going on.
static Share begin_quick_round(void) {
  Seat seat = find_seat(true);
  clspawn_load_record(record_of(seat));
  // The new stack starts far from these records, so nobody has to wait until all have been read.
  WORKER->bottom = WORKER->top = WORKER->bottom + STACK_RECORDS / 2;
  WORKER->weight_bottom = WORKER->weight_top;
  mark_base();
  // A slow lane may still be reading the last round's waits.
  if (RESUMES && !SPRINTS) sync();
  // A sprint runs only records that are as their launchers wrote them.
  if (SPRINTS) RECORD->begin = RECORD->join = 0;
  return share_of(seat);
}

// Worker, after a `sync`. Whether any lane has added a cell to its list.
static bool note_readied(void) {
  uint readied = added_since(&SHARED->readied, &WORKER->readied);
  if (!PERSISTENT) WORKER->postponed += readied;
  return PERSISTENT && readied;
}

// Worker. Runs a round until all its items have ended or one needs the worker's help.
// Returns whether there are cells to settle.
static bool run_round(Share share, bool wants_news) {
  Worker* worker = WORKER;
  if (PROFILES && worker->pass == Pass_First && share.first == 0 && share.end && (RECORD->task & TASK_OWNS_EVENT))
    cell_at(RECORD->owner)->started = clspawn_clock();
  for (;;) {
    // Asked for before the items run, so that they hide the latency.
    uint news = wants_news && LANE == 0 ? read_news() : 0, waits = 0;
    STATE->pushes_seen = 0;
    uint pass = !RESUMES ? Pass_First : worker->pass == Pass_First && share.kind == Round_Row ? Pass_Row : worker->pass;
    STATE->active += share.first < share.end;
    ROLLED for (uint done = 0;;) {
      if (share.first < share.end)
        waits = clspawn_dispatch(RECORD->task & TASK_INDEX_MASK, share.first, share.end, pass);
      if (!LEAF_RUNS || share.kind != Round_Leaves || !take_next_leaf(&share, &done)) break;
    }
    if (RESUMES && waits) add_shared(&SHARED->waits, waits);
    if (WIDTH > 1 && wants_news && LANE == 0) SHARED->news = news;
    sync();
    absorb_pushes();
    if (wants_news) STATE->news = WIDTH > 1 ? SHARED->news : news;
    STATE->rounds++;
    waits = RESUMES ? added_since(&SHARED->waits, &worker->waits) : 0;
    worker->pass = !waits ? Pass_First : waits >= YIELDED ? Pass_Retry : Pass_Onward;
    if (!waits) break;
    if (worker->pass == Pass_Retry || STATE->rounds % 64 == 0) {
      clspawn_store_record(suspended_lane());
      *(global Share*)(suspended_lane() + RECORD_QUADS) = share;
      return false;
    }
    wants_news = false;
    sync();
  }
  if (!EVENTS) return false;
  if (share.closes) close_record(share.closes);
  sync();
  return note_readied();
}

// Worker. Lets each lane settle some of its cells. Returns whether any are left.
static bool settle_round(void) {
  sync();
  ROLLED for (uint steps = 0; STATE->lane.ready && steps < ROUND_RESERVE / WIDTH; steps++) settle_step();
  if (STATE->lane.ready) add_shared(&SHARED->waits, 1);
  sync();
  absorb_pushes();
  note_readied();
  return added_since(&SHARED->waits, &WORKER->waits);
}
