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

// Lane. Tells the host once for each group. Naming the other axes would lead Intel's driver to
// vectorise along one of them.
static void raise(global uint* flag) {
  if (clspawn_own_id(OWN_LOCAL_ID, 0) == 0) *flag = 1;
}

static void run_own_item(Triple id, Triple end) {
  ITEM->id = id;
  if (!clspawn_setting(Setting_RoundedUp) || (id.x < end.x && id.y < end.y && id.z < end.z)) clspawn_task_body(0);
}

// The host has added the root's offset, and what its part leaves out, to the device's own ids.
void clspawn_run_root(private const Launch* launch, global DirectFlags* flags, ulong pinned) {
  if (launch->dimensions == 0) return raise(&flags->tried);
  if (clspawn_setting(Setting_Pins) && pinned != launch->pinned) return raise(&flags->moved);
  State state;
  clspawn_bind_state(&state);
  state.launch = *launch;
  Range range = state.item.range = root_range();
  const uint *before = state.launch.before, *after = state.launch.after;
  if (clspawn_task() & TASK_GROUPED) join_own_group((Triple){before[0], before[1], before[2]});
  Triple id = {clspawn_own_id(OWN_GLOBAL_ID, 0) - range.offset_x, clspawn_own_id(OWN_GLOBAL_ID, 1) - range.offset_y,
               clspawn_own_id(OWN_GLOBAL_ID, 2) - range.offset_z};
  run_own_item(id, (Triple){range.size.x - after[0], range.size.y - after[1], range.size.z - after[2]});
}

// The record is an argument, since a load before each item's own would slow a memory-bound child.
void clspawn_run_child(private const Direct* child, global DirectFlags* flags) {
  if (child->record[0] == 0) return raise(&flags->tried);
  State state;
  clspawn_bind_state(&state);
  clspawn_copy_record(child->record);
  Range range = state.item.range = task_range();
  run_own_item(OWN_IDS(OWN_GLOBAL_ID, range.size), range.size);
}
