// Crews: a chain of wide launches, without a hand-over for each link.
//
// The workers that share a short deferring launch keep their children and meet when their pieces
// have ended. If the only child is another such launch, each takes its piece of that at once.
// Otherwise the crew breaks up, and each runs its own children. All members have started, so
// waiting for them is safe.

// A crew member's `join`.
#define IN_CREW 0x80000000u
#define CREW_PLACE(leader, size, seat) (IN_CREW | (leader) << 20 | (size) << 10 | (seat))
#define CREW_LEADER (WORKER->join >> 20 & 0x3ff)
#define CREW_SIZE (WORKER->join >> 10 & 0x3ff)
#define CREW_SEAT (WORKER->join & 0x3ff)

#define MOST_CREW (MAX_RECEIVERS + 1)

// A tally has ten bits for arrivals, then twelve for children (2 unless offered), then the offerer.
#define TALLY_CHILD (1u << 10)
#define TALLY_OFFERER_SHIFT 22
// `Worker.meetings` has the generation in its low bits, then this flag, then the offerer.
#define GENERATION (WORKER->meetings % 4)
#define RUNS_OFFER 4u

static bool in_crew(void) { return DEFERS && (WORKER->join & IN_CREW); }
static global Meeting* meeting(void) { return &STATE->control->meetings[CREW_LEADER]; }

static global uint4* offer_of(uint worker, uint generation) {
  return (global uint4*)(home_of(worker) + clspawn_area(Area_Offers)) + generation % 2 * RECORD_QUADS;
}

// The record that the worker holds.
static global uint4* held_record(void) {
  bool runs_offer = in_crew() && (WORKER->meetings & RUNS_OFFER);
  return runs_offer ? offer_of(WORKER->meetings >> 3, GENERATION + 1) : AREA(uint4, Held);
}

// A crew's pieces are not split again, so they must be short.
static bool suits_crew(uint task, uint slots, uint members) { return slots / 8 / grain_of(task) < members; }

// Lane 0 of the leader.
static void open_meeting(uint members) {
  ROLLED for (uint i = 0; i < 8; i++) poke((global uint*)meeting() + i, 0);
  poke(&meeting()->members, members);
}

// Lane 0. Its worker's piece has ended.
static void arrive_at_meeting(void) {
  uint children = WORKER->top - WORKER->base, tally = children ? 1 + 2 * TALLY_CHILD : 1;
  if (children == 1) {
    global Header* child = (global Header*)stack_record(WORKER->base);
    bool busies_crew = child->end >= CREW_SIZE * (greater(WIDTH, grain_of(child->task) / 8) / 4);
    bool is_link = (child->task & TASK_DEFERS) && !(EVENTS && child->owner);
    if (is_link && busies_crew && suits_crew(child->task, child->end, CREW_SIZE)) {
      copy_record(offer_of(STATE->identity, GENERATION), (global uint4*)child);
      tally = 1 + TALLY_CHILD + (STATE->identity << TALLY_OFFERER_SHIFT);
    }
  }
  handover_fence();
  uint arrivals = (atomic_add(&meeting()->tallies[GENERATION], tally) + 1) % TALLY_CHILD;
  if (!PERSISTENT && arrivals == CREW_SIZE) poke(&meeting()->completed[GENERATION], STATE->launch.number + 1);
}

// Lane 0. The final tally, or 0 if the worker must park.
static uint await_tally(void) {
  global uint* tally = &meeting()->tallies[GENERATION];
  if (!PERSISTENT) return peek(&meeting()->completed[GENERATION]) - 1 < STATE->launch.number ? peek(tally) : 0;
  ROLLED for (uint polls = 1; polls < clspawn_setting(Setting_Patience); polls++) {
    uint seen = clspawn_acquire(tally);
    if (seen % TALLY_CHILD == CREW_SIZE) return seen;
    if (polls % 16 == 0 && stop_requested()) break;
  }
  return 0;
}

// Worker. Meets the others, then goes on with them or alone. False if it must park.
static bool meet_crew(void) {
  Worker* worker = WORKER;
  uint tally = 0;
  if (LANE == 0) {
    if (worker->phase == Phase_Deferring) arrive_at_meeting();
    if (PERSISTENT || worker->phase != Phase_Deferring) tally = await_tally();
  }
  worker->phase = Phase_Meeting;
  tally = from_first_lane(tally);
  if (!tally) return false;

  if (tally % (1u << TALLY_OFFERER_SHIFT) / TALLY_CHILD != 1) {
    if (LANE == 0) atomic_dec(&meeting()->members);
    worker->phase = Phase_Free;
    return true;
  }
  // Everyone has read the tally before this one, so the next but one is free.
  if (LANE == 0 && CREW_SEAT == 0) {
    poke(&meeting()->tallies[(GENERATION + 2) % 4], 0);
    if (!PERSISTENT) poke(&meeting()->completed[(GENERATION + 2) % 4], 0);
  }
  drop_to_base();
  worker->meetings = (GENERATION + 1) % 4 | RUNS_OFFER | tally >> TALLY_OFFERER_SHIFT << 3;
  global Header* next = (global Header*)held_record();
  if (next->end != worker->crew_slots || next->pitch != 1)
    worker->piece = piece_size(next->end, CREW_SIZE, next->pitch);
  worker->crew_slots = next->pitch == 1 ? next->end : 0;
  worker->cursor = lesser(CREW_SEAT * worker->piece, next->end);
  worker->limit = lesser(worker->cursor + worker->piece, next->end);
  worker->phase = Phase_Holding;
  return true;
}
