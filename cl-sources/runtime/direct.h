// A kernel that runs one launch of one task with no scheduler, a work-item for each of its own.
//
// The hardware hides memory latency with more work-items than the scheduler's registers allow, and
// a CPU driver vectorises across them. Such a task launches nothing. If it can tell its groups
// apart, they are uniform and are the device's own.

// An axis of one item is known to be that at compile time, which the hardware's is not.
#define OWN_IDS(which, size)                                                    \
  ((Triple){clspawn_own_id(which, 0), size.y == 1 ? 0 : clspawn_own_id(which, 1), \
            size.z == 1 ? 0 : clspawn_own_id(which, 2)})

// Lane. `before` is what the range leaves out.
static void join_own_group(Triple before) {
  Triple size = ITEM->range.size;
  Triple group = {clspawn_own_id(OWN_GROUP_SIZE, 0), clspawn_own_id(OWN_GROUP_SIZE, 1),
                  clspawn_own_id(OWN_GROUP_SIZE, 2)};
  Triple at = OWN_IDS(OWN_LOCAL_ID, group), index = OWN_IDS(OWN_GROUP_ID, size);
  ITEM->range.group = ITEM->local_size = group;
  ITEM->groups = (Triple){size.x / group.x, size.y / group.y, size.z / group.z};
  ITEM->group_id = (Triple){index.x + before.x / group.x, index.y + before.y / group.y, index.z + before.z / group.z};
  ITEM->local_id = at;
  ITEM->slot = ITEM->local_linear_id = (at.z * group.y + at.y) * group.x + at.x;
}

void clspawn_run_direct(private const Launch* launch, global Control* controls, ulong pinned) {
  if (launch->dimensions == 0 || (clspawn_setting(Setting_Pins) && pinned != launch->pinned)) {
    // Naming the other axes would lead Intel's driver to vectorise along one of them.
    if (clspawn_own_id(OWN_LOCAL_ID, 0)) return;
    if (launch->dimensions)
      controls[launch->parity].status.progress.moved = 1;
    else
      controls->status.progress.census = 1;
    return;
  }
  State state;
  clspawn_bind_state(&state);
  state.launch = *launch;
  bool is_root = clspawn_task() == clspawn_root_task();
  if (!is_root) clspawn_load_record((global uint4*)controls[launch->parity].direct_records[launch->direct_index]);
  state.item.range = task_range();
  Range range = state.item.range;
  Triple end = range.size, id = OWN_IDS(OWN_GLOBAL_ID, end), before = {0, 0, 0};
  if (is_root) {
    // The host has added the root's offset, and what its part leaves out, to the device's own ids.
    const uint* after = state.launch.after;
    id = (Triple){clspawn_own_id(OWN_GLOBAL_ID, 0) - range.offset_x, clspawn_own_id(OWN_GLOBAL_ID, 1) - range.offset_y,
                  clspawn_own_id(OWN_GLOBAL_ID, 2) - range.offset_z};
    before = (Triple){state.launch.before[0], state.launch.before[1], state.launch.before[2]};
    end = (Triple){end.x - after[0], end.y - after[1], end.z - after[2]};
  }
  state.item.id = id;
  if (clspawn_task() & TASK_GROUPED) join_own_group(before);
  if (!clspawn_setting(Setting_RoundedUp) || (id.x < end.x && id.y < end.y && id.z < end.z)) clspawn_task_body(0);
}
