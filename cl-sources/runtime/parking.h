// How a worker enters a launch and leaves it.

static global Lane* parked_lane(void) {
  return (global Lane*)(AREA(uchar, Parked) + PARKED_WORKER_BYTES + LANE * PARKED_LANE_BYTES);
}

// Worker. Copies what must survive a launch between local memory and the worker's home.
static void move_local_memory(bool parking) {
  if (WIDTH == 1) return;
  local uint* near = (local uint*)SHARED;
  global uint* far = AREA(uint, Local);
  uint below = SHARED->below - near, arena = sizeof(Shared) / sizeof(uint), depth = stack_depth();
  bool arena_in_use = clspawn_setting(Setting_DedicatedLocal) && RESUMES && WORKER->pass != Pass_First;
  uint arena_bytes = clspawn_setting(Setting_ArenaBytes) + clspawn_setting(Setting_ExchangeBytes);
  uint arena_words = arena_in_use ? arena_bytes / sizeof(uint) : 0;
  FOR_LANES(i, depth + arena_words) {
    uint word = i < depth ? below + (WORKER->bottom + i) % STACK_RECORDS : arena + (i - depth);
    if (parking)
      far[word] = near[word];
    else
      near[word] = far[word];
  }
}

// Worker, in a run's first launch. Holds this worker's piece of the root kernel, if it gets one.
static void take_root_piece(void) {
  Range range = root_range();
  uint task = clspawn_root_task();
  Grid grid = grid_of(&range, task);
  if (grid.slots > MAX_SLOTS) {
    if (STATE->identity == 0 && LANE == 0) refuse(CLK_OUT_OF_RESOURCES);
    return;
  }
  if (STATE->identity == 0 && LANE == 0) *(global Triple*)PROGRESS->root_group = grid.group;
  uint2 part = root_part(&grid);
  uint first = part.x, slots = part.y;
  if (!slots) return;
  uint size = piece_size(slots, clamp(slots / grain_of(task), 1u, STATE->launch.workers), grid.pitch);
  uint pieces = divide_up(slots, size);
  if (STATE->identity >= pieces) return;
  Worker* worker = WORKER;
  worker->has_worked = true;
  worker->phase = Phase_Holding;
  worker->cursor = first + STATE->identity * size;
  worker->limit = worker->cursor + lesser(size, first + slots - worker->cursor);
  worker->join = (task & TASK_DEFERS) && pieces > 1 ? ROOT_JOIN : 0;
  if (LANE != 0) return;
  write_header(AREA(uint4, Held), task, 0, 0, 0, grid.pitch, 0);
  // The count may go below zero first, but cannot pass through it while this piece is unfinished.
  if (STATE->identity == 0 && worker->join) atomic_add(&join_at(ROOT_JOIN)->pieces, pieces);
}

// Worker. Clears its part of the control block that the next run will use.
static void prepare_next_run(global Control* next) {
  if (LANE == 0) next->mail[STATE->identity][0] = 0;
  if (STATE->identity) return;
  FOR_LANES(i, (sizeof(Shelves) + sizeof(next->idle) + sizeof(Progress)) / sizeof(uint)) ((global uint*)next)[i] = 0;
}

// Lane. Waits a little for all workers to start, and reports how many did not.
static void count_residents(void) {
  uint absent = 1;
  ROLLED for (uint polls = 0; absent && polls < 2048 && !peek(&PROGRESS->absent); polls++)
    absent = STATE->launch.workers - (peek(&PROGRESS->census) >> 16);
  atomic_max(&PROGRESS->absent, absent);
}

// Worker. Takes an identity and its state. False if the run has already ended.
static bool arrive(global Control* controls, uint addresses) {
  State* state = STATE;
  uint number = state->launch.number, census = 0;
  if (LANE == 0 && (PERSISTENT || number == 0)) census = atomic_add(&PROGRESS->census, 1u << 16 | (number == 0));
  if (PERSISTENT) {
    census = from_first_lane(census);
    if (number && !(census & 0xffff)) return false;
    // Identities go by order of arrival, so the root's first piece never waits for a late group.
    state->identity = ((census >> 16) - number * state->launch.workers) & 0xffff;
  } else {
    state->identity = clspawn_own_id(OWN_GROUP_ID, 0);
    if (state->identity == 0 && LANE == 0) {
      // One for all, since a short launch takes as long as its atomics on this word.
      if (number) atomic_add(&PROGRESS->census, state->launch.workers << 16);
      turn_shelves();
    }
  }
  state->home = home_of(state->identity);
  state->rounds = state->launches = state->waiting = state->active = state->newer = state->next_offer = 0;
  state->news = News_Idle;
  state->lane = (Lane){0};

  if (number == 0) {
    state->worker = (Worker){0};
    prepare_next_run(controls + !state->launch.parity);
    if (state->launch.dimensions == 0) {
      if (LANE == 0) count_residents();
      sync();
      return false;
    }
    take_root_piece();
  } else {
    state->worker = *AREA(Worker, Parked);
    if (!PERSISTENT && state->worker.listed && !shelf_stock()) return false;
    if (state->worker.has_worked) state->lane = *parked_lane();
    move_local_memory(false);
  }
  if (LANE == 0) {
    ROLLED for (uint i = 0; i < 4; i++) SHARED->pushed[i] = 0;
    SHARED->waits = SHARED->readied = SHARED->starved = SHARED->folded = 0;
    if (state->launch.alarm) SHARED->began = clspawn_clock();
    if (state->identity == 0 && number == 0) poke(&PROGRESS->addresses, addresses);
  }
  state->worker.waits = state->worker.readied = 0;
  if (number && PROGRESS->addresses != addresses) {
    // Every pointer in a record or a frame is stale now.
    poke(&PROGRESS->moved, 1);
    return false;
  }
  sync();
  return true;
}

static void add_wide(global uint* halves, uint amount) {
  if (amount && atomic_add(halves, amount) > ~amount) atomic_inc(halves + 1);
}

// Worker. Adds its counts to the run's, and saves its state for the next launch.
static void depart(void) {
  Worker* worker = WORKER;
  if (worker->has_worked) {
    sync();
    if (LANE == 0) SHARED->totals[0] = SHARED->totals[1] = SHARED->totals[2] = 0;
    sync();
    if (STATE->launches) add_shared(&SHARED->totals[0], STATE->launches);
    if (EVENTS && STATE->waiting) add_shared(&SHARED->totals[1], STATE->waiting);
    if (STATE->active) add_shared(&SHARED->totals[2], STATE->active);
    *parked_lane() = STATE->lane;
    move_local_memory(true);
    sync();
    // Each waits for its atomic, so each gets a lane.
    FOR_LANES(i, 3) {
      global uint* count = i == 0 ? PROGRESS->launches : i == 1 ? PROGRESS->rounds : PROGRESS->active_lanes;
      add_wide(count, i == 1 ? STATE->rounds : SHARED->totals[i]);
    }
  }
  if (LANE != 0) return;
  if (worker->has_worked) {
    if (EVENTS) atomic_add(&PROGRESS->waiting, SHARED->totals[1]);
    if (worker->peak != worker->reported_peak)
      atomic_add(&PROGRESS->peak_records, worker->peak - worker->reported_peak);
    worker->reported_peak = worker->peak;
  }
  *AREA(Worker, Parked) = *worker;
}
