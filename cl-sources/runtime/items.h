// Running a task's work-items, and what they see of their range.

#define AT_BARRIER 1u        // In a resume point, and in `Shared.waits`.
#define YIELDED (1u << 16)   // In `Shared.waits`.

// Lane. Runs the item in `ITEM` as far as it gets. Returns why it waits, if it does.
static uint run_item(uint pass) {
  if (!(clspawn_task() & TASK_RESUMABLE)) return clspawn_task_body(0);
  global uint* state = AREA(uint, States) + ITEM->slot;
  uint point = pass == Pass_First ? 0 : *state;
  if (pass == Pass_First || (point && (pass == Pass_Onward || !(point & AT_BARRIER))))
    *state = point = clspawn_task_body(point);
  return !point ? 0 : point & AT_BARRIER ? AT_BARRIER : YIELDED;
}

// The position of `index` in a box with these sides. `box.z` is not needed.
static Triple unflatten(uint index, Triple box, bool line, bool plane) {
  if (line) return (Triple){index, 0, 0};
  uint row = index / box.x, layer = plane ? 0 : row / box.y;
  return (Triple){index - row * box.x, row - layer * box.y, layer};
}

// Lane. Steps through the ids with no division, and a row at a time where a lane is a whole core.
static uint run_ungrouped(uint first, uint end, uint pass, bool line, bool plane) {
  Triple size = ITEM->groups;
  Triple at = unflatten(first, size, line, plane), step = unflatten(WIDTH, size, line, plane);
  uint waits = 0;
  ROLLED for (uint i = first; i < end;) {
    uint row = WIDTH > 1 ? 1 : line ? end - i : lesser(end - i, size.x - at.x), k = 0;
    do {
      ITEM->id = (Triple){at.x + k, at.y, at.z};
      ITEM->slot = LANE + (i - first) + k;
      if (line | !pads_rows(clspawn_task()) | (at.x < ITEM->range.size.x)) waits |= run_item(pass);
    } while (WIDTH == 1 && ++k < row);
    if (pass == Pass_Only) break;
    i += row * WIDTH;
    at = (Triple){at.x + row * step.x, at.y + step.y, at.z + step.z};
    if (!line & (at.x >= size.x)) at.x -= size.x, at.y++;
    if (!plane & (at.y >= size.y)) at.y -= size.y, at.z++;
  }
  return waits;
}

// Lane. The last group in each dimension may be smaller than the others.
static uint run_grouped(uint first, uint end, uint pass, bool line, bool plane) {
  Triple size = ITEM->range.size, full = ITEM->range.group;
  uint pitch = RECORD->pitch, waits = 0;
  bool shares_barriers = clspawn_shares_barriers() && pass == Pass_Row && volume(ITEM->groups) * pitch == volume(size);
  if (pass == Pass_Row) pass = Pass_First;
  ROLLED for (uint i = first; i < end;) {
    uint group_index = i / pitch, linear = i - group_index * pitch;
    Triple group = unflatten(group_index, ITEM->groups, line, plane);
    Triple origin = {group.x * full.x, group.y * full.y, group.z * full.z};
    Triple extent = {lesser(full.x, size.x - origin.x), line ? 1 : lesser(full.y, size.y - origin.y),
                     plane ? 1 : lesser(full.z, size.z - origin.z)};
    ITEM->group_id = group;
    ITEM->local_size = extent;
    uint items = group_items(), group_start = i - linear;
    ROLLED for (; linear < items; linear += WIDTH) {
      Triple at = unflatten(linear, extent, line, plane);
      ITEM->local_linear_id = linear;
      ITEM->local_id = at;
      ITEM->id = (Triple){origin.x + at.x, origin.y + at.y, origin.z + at.z};
      ITEM->slot = LANE + (group_start + linear - first);
      // Groups that fill the worker exactly need no state machine.
      if (clspawn_has_whole_body() && (shares_barriers || (items == WIDTH && pitch == WIDTH))) {
        // It is that already. A driver that sees so knows that all lanes have one arena, and merges their atomics.
        if (!clspawn_shares_barriers()) ITEM->slot = linear;
        clspawn_whole_body();
      } else {
        waits |= run_item(pass);
      }
      if (pass == Pass_Only) break;
    }
    if (pass == Pass_Only) break;
    // On to this lane's first slot in a later group.
    i = group_start + linear;
    if (linear < pitch) i += divide_up(pitch - linear, WIDTH) * WIDTH;
  }
  return waits;
}

static Range task_range(void) {
  if (clspawn_task() == clspawn_root_task()) return root_range();
  return (Range){clspawn_range(0),
                 clspawn_range(1),
                 {clspawn_range(2), clspawn_range(3), clspawn_range(4)},
                 {clspawn_range(5), clspawn_range(6), clspawn_range(7)},
                 clspawn_range(8),
                 clspawn_range(9),
                 clspawn_range(10)};
}

// In `RECORD` only: its `join` is this plus the entry of `Status.direct` that it goes to.
#define FOR_THE_HOST 0x40000000u

// Lane. Hands the launch in `RECORD`, which has just been popped, to the host.
static uint export_launch(void) {
  global Direct* direct = &STATE->control->status.direct[RECORD->join - FOR_THE_HOST];
  *(global Triple*)direct->size = ITEM->range.size;
  ROLLED for (uint i = 0; i < lesser(DIRECT_RECORD_WORDS, 4 * RECORD_QUADS); i++)
    direct->record[i] = ((global uint*)stack_record(WORKER->top))[i];
  return 0;
}

// Lane. Runs every `WIDTH`th slot of `RECORD` from `first`. The compiler copies it for each task.
uint clspawn_run_items(uint first, uint end, uint pass) {
  uint task = clspawn_task();
  if (!(task & TASK_RESUMABLE) && (pass == Pass_Retry || pass == Pass_Onward)) return 0;
  ITEM->range = task_range();
  if ((task & TASK_DIRECT) && task != clspawn_root_task() && RECORD->join) return LANE == 0 ? export_launch() : 0;
  Grid grid = grid_of(&ITEM->range, task);
  ITEM->range.group = grid.group;
  ITEM->groups = grid.groups;
  if (EVENTS) ITEM->owner = RECORD->owner;
  bool plane = ITEM->range.size.z == 1, line = plane && ITEM->range.size.y == 1;
  if (task & TASK_GROUPED) return run_grouped(first, end, pass, line, plane);
  return run_ungrouped(first, end, pass == Pass_Row ? Pass_First : pass, line, plane);
}

#define ALONG(triple) (dimension == 0 ? (triple).x : dimension == 1 ? (triple).y : (triple).z)

// Item. The work-item functions.
ulong clspawn_query(uint query, uint dimension) {
  const Range* range = &ITEM->range;
  ulong offset = dimension == 0 ? range->offset_x : dimension == 1 ? range->offset_y : range->offset_z;
  // A CPU driver vectorises well only what it sees to follow its own ids, at their full width.
  if (clspawn_setting(Setting_Direct) && query == Query_LocalId) return clspawn_own_id(OWN_LOCAL_ID, dimension);
  if (clspawn_setting(Setting_Direct) && query == Query_GlobalId)
    return clspawn_own_id(OWN_GLOBAL_ID, dimension) + (clspawn_task() == clspawn_root_task() ? 0 : offset);
  switch (query) {
    case Query_Dimensions: return range->dimensions;
    case Query_GlobalSize: return ALONG(range->size);
    case Query_GlobalId: return offset + ALONG(ITEM->id);
    case Query_GlobalOffset: return offset;
    case Query_GlobalLinearId: return (ITEM->id.z * range->size.y + ITEM->id.y) * range->size.x + ITEM->id.x;
    case Query_LocalSize: return ALONG(ITEM->local_size);
    case Query_EnqueuedLocalSize: return ALONG(range->group);
    case Query_LocalId: return ALONG(ITEM->local_id);
    case Query_LocalLinearId: return ITEM->local_linear_id;
    case Query_Groups: return ALONG(ITEM->groups);
    case Query_GroupId: return ALONG(ITEM->group_id);
    case Query_GroupItems: return group_items();
    default: return range->group.x * range->group.y * range->group.z;
  }
}

// Item. Its saved values and its addressable private memory.
global uchar* clspawn_frame_values(void) {
  return AREA(uchar, FrameValues) + ITEM->slot * clspawn_setting(Setting_FrameSlotStride);
}

global uchar* clspawn_frame_memory(void) {
  return AREA(uchar, FrameMemory) + (ulong)ITEM->slot * clspawn_setting(Setting_FrameMemoryBytes);
}
