// A kernel that runs a table of launches that the host has recorded, without leaving the device.
//
// Each step is a record. Its `begin` is the seat that takes its first share, so that independent
// steps land on different workers, and its `end` says whether the next step must wait for it.

#define GATE_CLOSED 0x80000000u

// Lane 0. Waits for a word that a worker which has started is sure to raise to `goal`.
static uint await_count(global uint* word, uint goal, global Gates* gates) {
  ROLLED for (ulong polls = 1;; polls++) {
    uint seen = clspawn_acquire(word);
    if ((int)(seen - goal) >= 0) return seen;
    if (polls % 1024) continue;
    // About a minute.
    if (polls >> (WIDTH == 1 ? 34 : 28)) poke(&gates->stalled, 1);
    if (peek(&gates->stalled)) return 0;
  }
}

// Lane 0. The size of the crew times 2^16 plus this worker's seat, or 0 if it has come too late.
// The first to arrive closes the gate, so nobody waits for a group that may not start.
static uint pass_gate(private const Stretch* stretch, global Gates* gates) {
  global Gate* gate = &gates->gates[stretch->parity];
  uint seat = atomic_inc(&gate->arrivals);
  if (seat & GATE_CLOSED) return 0;
  if (seat) return await_count(&gate->members, 1, gates) << 16 | seat;
  global Gate* next = &gates->gates[!stretch->parity];
  next->arrivals = next->members = next->meetings = 0;
  ROLLED for (uint polls = 0; polls < (WIDTH == 1 ? 1 << 18 : 64); polls++)
    if (peek(&gate->arrivals) == stretch->workers) break;
  uint members = atomic_or(&gate->arrivals, GATE_CLOSED);
  poke(&gate->members, members);
  return members << 16;
}

// Worker. Runs this seat's shares of `RECORD`. The compiler copies it for each task.
void clspawn_run_step(uint seat, uint members) {
  uint task = clspawn_task();
  Range range = task_range();
  range.local_bytes = 0;
  Grid grid = grid_of(&range, task);
  RECORD->pitch = grid.pitch;
  bool grouped = task & TASK_GROUPED, single = !grouped && WIDTH > 1;
  uint slots = grid.slots, share = grouped ? grid.pitch : single ? WIDTH : divide_up(slots, members);
  ROLLED for (ulong first = (ulong)seat * share; first < slots; first += (ulong)members * share) {
    uint end = first + lesser(share, slots - first);
    ROLLED for (uint pass = single ? Pass_Only : Pass_First;; pass = Pass_Onward) {
      uint waits = first + LANE < end ? clspawn_run_items(first + LANE, end, pass) : 0;
      if (!grouped) break;
      if (waits) add_shared(&SHARED->waits, waits);
      sync();
      if (!(task & TASK_RESUMABLE) || (clspawn_has_whole_body() && fills_worker(&grid, &range))) break;
      waits = added_since(&SHARED->waits, &WORKER->waits);
      sync();
      if (!waits) break;
    }
  }
}

void clspawn_run_steps(private const Stretch* stretch, global Gates* gates, global uchar* homes,
                       const global uint4* table, ulong pinned) {
  State state;
  clspawn_bind_state(&state);
  if (pinned != stretch->pinned) {
    atomic_or(&gates->moved, 1);
    return;
  }
  uint place = stretch->workers == 1 ? 1 << 16 : from_first_lane(LANE == 0 ? pass_gate(stretch, gates) : 0);
  uint members = place >> 16, seat = place & 0xffff, arrivals = 0;
  if (!members) return;
  state.homes = homes;
  state.home = home_of(seat);
  state.worker.waits = 0;
  if (LANE == 0) SHARED->waits = 0;
  sync();

  global uint* meetings = &gates->gates[stretch->parity].meetings;
  table += (ulong)stretch->first * RECORD_QUADS;
  clspawn_load_record(table);
  ROLLED for (uint left = stretch->steps, step = 0; left; left--) {
    uint turn = RECORD->begin < members ? seat - RECORD->begin : seat, must_meet = RECORD->end;
    clspawn_dispatch_step(RECORD->task & TASK_INDEX_MASK, turn < members ? turn : turn + members, members);
    // Asked for before the meeting, which hides the latency.
    step = step + 1 == stretch->period ? 0 : step + 1;
    clspawn_load_record(table + step * RECORD_QUADS);
    if (!must_meet) continue;
    sync();
    if (members == 1) continue;
    if (LANE == 0) {
      clspawn_device_fence();
      atomic_inc(meetings);
      await_count(meetings, arrivals += members, gates);
    }
    sync();
  }
  if (seat == 0 && LANE == 0) gates->stretches++;
}
