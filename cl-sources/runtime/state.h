// The scheduler's private state, and the way from it to the worker's memory.

typedef struct {
  uint x, y, z;
} Triple;

// The first words of a launch record. The range and the captures that vary follow.
typedef struct {
  uint task;
  uint begin, end;  // The slots of the range that this record stands for.
  uint join;        // The page that counts the pieces of a split launch, if they need counting.
  uint pitch;       // Slots in a work-group; a record is only ever cut between groups.
  uint owner;       // The event that waits for this record. Only in programs with events.
} Header;

typedef struct {
  uint dimensions, local_bytes;
  Triple size, group;
  ulong offset_x, offset_y, offset_z;
} Range;

// What a worker must finish before it takes the next record.
enum { Phase_Free, Phase_Holding, Phase_Deferring, Phase_Releasing, Phase_Meeting };
// Which items of a round run: all from their start, those that yielded, or those at a barrier.
// `Pass_Only` is a first pass in which no lane has more than one slot, and `Pass_Row` one in which
// each has exactly one, of the same record.
enum { Pass_First, Pass_Retry, Pass_Onward, Pass_Only, Pass_Row };

// The same in all lanes.
typedef struct {
  uint bottom, top;  // The stack is a ring; these only wrap at 2^32.
  uint weight_bottom, weight_top;
  uint base, weight_base;  // Records from here up are children of work that has not ended.
  uint phase, pass;
  uint cursor, limit, join;            // What is left of the held record.
  uint meetings;                       // In a crew: meetings so far, and whose offer it runs.
  uint crew_slots, piece;              // The slots of the crew's last launch, and of each member.
  uint absorptions;                    // Chooses the entry of `Shared.pushed`.
  uint waits, readied;                 // The counters in `Shared`, as last read.
  uint postponed;                      // Batched path: cells to settle in the next launch.
  uint peak, reported_peak;
  uint listed;                         // The census counts it as idle.
  uint has_worked;
} Worker;

typedef struct {
  uint free_pages, free_cells;
  uint ready, postponed;  // Cells to settle now, and in the next launch.
} Lane;

// The work-item that a lane is running.
typedef struct {
  Range range;  // With the group size chosen.
  Triple groups, id, group_id, local_id, local_size;
  uint local_linear_id;
  uint slot;
  uint owner;
} Item;

// What all lanes of a round know about it.
enum { Round_Any, Round_Row, Round_Leaves };

// A lane's share of a round.
typedef struct {
  uint first, end;
  uint closes;  // The owner to tell once the round has ended.
  uint kind;
} Share;

struct State {
  Worker worker;
  Lane lane;
  Item item;
  Launch launch;
  uint identity, rounds, news;
  uint launches, waiting, active;  // This lane's, in this launch.
  uint pushes_seen;                // The pushes of this pass, up to this lane's last.
  uint newer;                      // Its record's place in a packed round, from the top.
  uint next_offer;                 // The round from which it may look for idle workers again.
  global Control* control;
  global uchar *homes, *home, *pages, *cells;
};

_Static_assert(sizeof(Worker) <= PARKED_WORKER_BYTES, "a worker must fit its parking place");
_Static_assert(sizeof(Lane) <= PARKED_LANE_BYTES, "a lane must fit its parking place");

#define STATE clspawn_state()
#define WORKER (&STATE->worker)
#define ITEM (&STATE->item)
#define SHARED clspawn_shared()
#define PROGRESS (&STATE->control->status.progress)
#define RECORD ((private Header*)clspawn_record())
#define LANE clspawn_lane()
#define AREA(type, area) ((global type*)(STATE->home + clspawn_area(Area_##area)))

// Unrolling the scheduler's loops would only cost registers, cache and time to compile.
#define ROLLED _Pragma("nounroll")

// Spreads `count` steps over the lanes.
#define FOR_LANES(i, count) ROLLED for (uint i = LANE; i < (count); i += WIDTH)

static global uchar* home_of(uint worker) { return STATE->homes + (ulong)worker * clspawn_setting(Setting_HomeBytes); }

// Lane. Stands in for local memory where that is no faster than global, or too small.
global uchar* clspawn_local_at_home(void) { return AREA(uchar, Local); }
