// A kernel that runs one launch of one task with no scheduler, a work-item for each of its own.
//
// The hardware hides memory latency with more work-items than the scheduler's registers allow, and
// a CPU driver vectorises across them. Such a task launches nothing and cannot see its groups.

void clspawn_run_direct(private const Launch* launch, global Control* controls) {
  if (launch->dimensions == 0) {
    if ((clspawn_global_id(0) | clspawn_global_id(1) | clspawn_global_id(2)) == 0) controls->progress.census = 1;
    return;
  }
  State state;
  clspawn_bind_state(&state);
  state.launch = *launch;
  if (clspawn_task() != clspawn_root_task())
    clspawn_load_record((global uint4*)controls[launch->parity].direct[launch->direct_index].record);
  Range range = state.item.range = task_range();
  Triple id = {clspawn_global_id(0), range.size.y == 1 ? 0 : clspawn_global_id(1), range.size.z == 1 ? 0 : clspawn_global_id(2)};
  if (clspawn_task() == clspawn_root_task()) {
    const uint *before = state.launch.before, *after = state.launch.after;
    id = (Triple){id.x + before[0], id.y + before[1], id.z + before[2]};
    range.size = (Triple){range.size.x - after[0], range.size.y - after[1], range.size.z - after[2]};
  }
  state.item.id = id;
  if (id.x < range.size.x && id.y < range.size.y && id.z < range.size.z) clspawn_task_body(0);
}
