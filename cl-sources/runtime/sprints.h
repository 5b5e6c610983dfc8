// Sprints: rounds in a row with nothing between them, for work that is bound by latency.
//
// A sprint has a copy of the tasks to itself, which a driver compiles into a tight loop. So the
// compiler allows sprints only where the children are small, flat and free of events.

// Worker.
static void run_bare_round(Share share, uint pass) {
  if (share.first < share.end) {
    clspawn_dispatch_child(RECORD->task & TASK_INDEX_MASK, share.first, share.end, pass);
    STATE->active++;
  }
  sync();
  absorb_pushes();
  STATE->rounds++;
}

// Worker, after a round. Runs its children, and theirs, for as long as all of them fit into one.
static void sprint_alone(uint until) {
  if (WORKER->phase != Phase_Free || WORKER->base != WORKER->bottom) return;
  while (STATE->rounds < until && stack_fits_round()) run_bare_round(begin_quick_round(), Pass_Only);
}

// Worker, after a round. Goes from meeting to meeting for as long as its crew stays together.
static void sprint_with_crew(uint until) {
  if (!PERSISTENT || !in_crew() || stack_depth() > SPILL_AT) return;
  while (STATE->rounds < until && WORKER->phase == Phase_Deferring && meet_crew() && WORKER->phase == Phase_Holding) {
    clspawn_load_record(held_record());
    run_bare_round(take_chunk(), Pass_First);
  }
}
