// How a range is laid out in slots.
//
// A task that cannot tell its work-groups apart has one slot for each item, in the order of the
// global ids. Any other has `pitch` slots for each group: enough for a full group, and for the
// share of the arena that the group's local memory takes.

typedef struct {
  Triple group, groups;
  uint pitch;
  ulong slots;
} Grid;

static uint lesser(uint a, uint b) { return a < b ? a : b; }
static uint greater(uint a, uint b) { return a > b ? a : b; }
static uint divide_up(uint a, uint b) { return (a + (b - 1)) / b; }

// Saturates, so that a product of three sizes cannot wrap.
static ulong product(ulong a, uint b) { return (a > MAX_SLOTS ? MAX_SLOTS + 1ul : a) * b; }
static ulong volume(Triple t) { return t.z == 1 ? (ulong)t.x * t.y : product((ulong)t.x * t.y, t.z); }

// The whole extent if it fits, else a divisor: programs that give no size expect uniform groups.
static uint default_extent(uint size, uint room) {
  return size <= room ? greater(size, 1) : lesser(size & -size, 1u << (31 - clz(room)));
}

static Triple group_of(const Range* range) {
  if (range->group.x) return range->group;
  Triple group;
  group.x = default_extent(range->size.x, DEFAULT_GROUP);
  group.y = range->size.y == 1 ? 1 : default_extent(range->size.y, DEFAULT_GROUP / group.x);
  group.z = range->size.z == 1 ? 1 : default_extent(range->size.z, DEFAULT_GROUP / (group.x * group.y));
  return group;
}

// A child's long rows start at multiples of this many lanes, so that neighbouring lanes share
// memory transactions as they would in the device's own 2D groups.
#define ROW_LANES 32

static bool pads_rows(uint task) { return WIDTH > 1 && (task & TASK_INDEX_MASK); }

static Grid grid_of(const Range* range, uint task) {
  Triple size = range->size;
  if (!(task & TASK_GROUPED)) {
    if (pads_rows(task) && size.y > 1 && size.x > 3 * ROW_LANES) size.x = divide_up(size.x, ROW_LANES) * ROW_LANES;
    return (Grid){{1, 1, 1}, size, 1, volume(size)};
  }
  Grid grid;
  grid.group = group_of(range);
  grid.groups.x = divide_up(size.x, grid.group.x);
  grid.groups.y = divide_up(size.y, grid.group.y);
  grid.groups.z = divide_up(size.z, grid.group.z);
  uint items = lesser(grid.group.x, size.x) * lesser(grid.group.y, size.y) * lesser(grid.group.z, size.z);
  uint arena_slots = divide_up(range->local_bytes, clspawn_setting(Setting_ArenaPerSlot));
  grid.pitch = greater(items, lesser(arena_slots, clspawn_setting(Setting_Pack)));
  grid.slots = product(volume(grid.groups), grid.pitch);
  return grid;
}

// Whether every group has exactly one item for each lane.
static bool fills_worker(const Grid* grid, const Range* range) {
  return volume(grid->group) == WIDTH && volume(grid->groups) * WIDTH == volume(range->size);
}

static Range root_range(void) {
  const Launch* launch = &STATE->launch;
  return (Range){launch->dimensions,
                 launch->local_bytes,
                 {launch->size[0], launch->size[1], launch->size[2]},
                 {launch->group[0], launch->group[1], launch->group[2]},
                 launch->offset[0],
                 launch->offset[1],
                 launch->offset[2]};
}

// The first slot and the number of slots in the part of the root's range that is to run.
static uint2 root_part(const Grid* grid) {
  const Launch* launch = &STATE->launch;
  Triple group = grid->group;
  uint row = launch->before[2] / group.z * grid->groups.y + launch->before[1] / group.y;
  uint groups = divide_up(launch->size[0] - launch->before[0] - launch->after[0], group.x) *
                divide_up(launch->size[1] - launch->before[1] - launch->after[1], group.y) *
                divide_up(launch->size[2] - launch->before[2] - launch->after[2], group.z);
  return (uint2)(row * grid->groups.x + launch->before[0] / group.x, groups) * grid->pitch;
}

// The most slots that one round takes, and the fewest worth another worker's while.
static uint chunk_of(uint task) { return 1u << (task >> TASK_CHUNK_SHIFT & 31); }
static uint grain_of(uint task) { return 1u << (task >> TASK_GRAIN_SHIFT & 31); }

// How many workers `slots` are worth. Where one item a lane is a grain, so is a part of a row.
static uint pieces_of(uint slots, uint task, uint pitch) {
  uint unit = greater(grain_of(task), pitch);
  return WIDTH > 1 && unit == WIDTH ? divide_up(slots, unit) : slots / unit;
}

static uint whole_groups(uint slots, uint pitch) { return pitch == 1 ? slots : greater(slots / pitch, 1) * pitch; }

// The size of each of `parts` pieces of `slots`, in whole groups and whole rows of lanes.
static uint piece_size(uint slots, uint parts, uint pitch) {
  uint unit = whole_groups(WIDTH, pitch);
  return divide_up(divide_up(slots, parts), unit) * unit;
}
