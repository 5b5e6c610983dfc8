// A worker's main loop.

// The batched path ends a launch before cells that cannot be settled in it pile up.
#define MOST_POSTPONED 2048

// Quick rounds between two looks at the other workers.
#define QUICK_ROUNDS (PERSISTENT ? 256 : ROUNDS_PER_LAUNCH)

// Worker. A wider one hears of the alarm in its news.
static bool is_exhausted(void) { return STATE->rounds >= STATE->launch.budget || (WIDTH == 1 && alarm_rings()); }

// Worker. Makes room for a round, and ends a split launch. False if this worker must park.
static bool tidy(void) {
  Worker* worker = WORKER;
  for (;;) {
    bool suspended = RESUMES && worker->pass != Pass_First;
    bool ended = DEFERS && !suspended && (worker->phase == Phase_Deferring || worker->phase == Phase_Meeting);
    bool deferring = ended && !in_crew();
    if (!suspended && worker->phase == Phase_Free) mark_base();
    uint children = worker->top - worker->base;
    bool fold_children = deferring ? children >= PAGE_RECORDS : children >= 2 * PAGE_RECORDS;
    if (stack_depth() > SPILL_AT || (deferring && fold_children)) {
      if (!page_out(fold_children)) return false;
    } else if (deferring) {
      if (!defer_children()) return false;
      // The other pieces' children become visible when this launch ends.
      if (!PERSISTENT && worker->phase == Phase_Releasing) return false;
    } else if (ended) {
      if (!meet_crew()) return false;
    } else if (DEFERS && worker->phase == Phase_Releasing) {
      release_children();
    } else {
      return !(EVENTS && suspended && from_first_lane(LANE == 0 && SHARED->starved));
    }
  }
}

// Worker. Returns whether the launch should end, because this worker has work left.
static bool work(void) {
  Worker* worker = WORKER;
  bool settling = false;
  if (EVENTS) {
    settling = worker->has_worked;
    if (!STATE->lane.ready) {
      STATE->lane.ready = STATE->lane.postponed;
      STATE->lane.postponed = 0;
    }
    worker->postponed = 0;
    if (STATE->lane.postponed) add_shared(&SHARED->readied, 1);
  }
  for (uint quick_until = 0;;) {
    Share share;
    bool wants_news = false;
    if (WIDTH > 1 && !SPRINTS && STATE->rounds < quick_until && stack_fits_round()) {
      share = begin_quick_round();
    } else {
      quick_until = 0;
      if (!tidy()) return true;
      bool between_records = worker->phase == Phase_Free && worker->pass == Pass_First;
      if (EVENTS && settling && between_records) {
        settling = settle_round();
        if (!settling) continue;
        STATE->rounds++;
        if (is_exhausted() || (STATE->launch.alarm && from_first_lane(LANE == 0 && alarm_rings()))) return true;
        continue;
      }
      if (between_records && !stack_depth()) {
        if (!(PERSISTENT ? receive_mail() : take_from_shelf())) return has_postponed();
        mark_base();
      }

      if (is_exhausted() || (EVENTS && worker->postponed > MOST_POSTPONED)) STATE->news |= News_Stop;
      // News costs a trip to the shared cache; a crew hears of a stop at its meetings.
      bool can_afford_news = SPRINTS || (worker->phase == Phase_Free ? WIDTH > 1 : !in_crew());
      wants_news = offer_surplus() || can_afford_news || STATE->rounds % 16 == 0;
      if (STATE->news & News_Stop) return true;
      if (!begin_round(&share)) continue;
      if (SPRINTS || worker->phase == Phase_Free)
        quick_until = lesser(STATE->rounds + QUICK_ROUNDS, STATE->launch.budget);
    }
    settling |= run_round(share, wants_news);
    if ((EVENTS && settling) || (RESUMES && worker->pass != Pass_First) || (STATE->news & News_Stop)) quick_until = 0;
    if (SPRINTS) {
      sprint_with_crew(quick_until);
      sprint_alone(quick_until);
    }
  }
}

// The kernel. `addresses` is a digest of the buffers that the program can hold pointers into,
// and `pinned` the sum of the addresses of those that the host has written pointers to.
void clspawn_schedule(private const Launch* launch, global Control* controls, global uchar* homes, global uchar* pages,
                      global uchar* cells, uint addresses, ulong pinned) {
  State state;
  clspawn_bind_state(&state);
  state.launch = *launch;
  state.control = controls + launch->parity;
  state.homes = homes;
  state.pages = pages;
  state.cells = cells;
  if (pinned != launch->pinned && launch->dimensions) {
    atomic_or(&PROGRESS->moved, 1);
    return;
  }
  if (!arrive(controls, addresses)) return;
  if (work() && LANE == 0) {
    request_stop();
    if (is_exhausted()) atomic_inc(&PROGRESS->exhausted);
    if (!PERSISTENT) atomic_inc(parked_count());
  }
  depart();
}
