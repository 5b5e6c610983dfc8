// `enqueue_kernel` and `enqueue_marker`.

// Lane. The host turns this into an error, whatever the kernel does with the code.
static void refuse(int code) {
  atomic_inc(&PROGRESS->refused);
  poke(&PROGRESS->refusal, code);
}

static int check_range(const Range* range) {
  Triple size = range->size, group = range->group;
  if ((range->dimensions - 1 > 2) | (greater(greater(size.x, size.y), size.z) > MAX_SLOTS)) return CLK_INVALID_NDRANGE;
  if (group.x && (!group.y || !group.z || volume(group) > clspawn_setting(Setting_MaxGroup)))
    return CLK_INVALID_NDRANGE;
  if (range->local_bytes == ~0u) return CLK_INVALID_ARG_SIZE;
  return range->local_bytes > clspawn_setting(Setting_ArenaBytes) ? CLK_OUT_OF_RESOURCES : CLK_SUCCESS;
}

static int check_waits(uint count, const ulong* events) {
  if ((count == 0) != (events == 0)) return CLK_INVALID_EVENT_WAIT_LIST;
  ROLLED for (uint i = 0; i < count; i++)
    if (!is_event(events[i])) return CLK_INVALID_EVENT_WAIT_LIST;
  return CLK_SUCCESS;
}

// Item. Sets an accepted launch's owner. Returns where the caller must write `header` and the rest.
global uint4* clspawn_place(private Header* header, uint resumable, uint wait_count, const ulong* waits, ulong* event) {
  STATE->launches += header->task != TASK_NOTHING;
  header->owner = EVENTS ? ITEM->owner : 0;
  if (header->owner) atomic_inc(&cell_at(header->owner)->pending);
  // Another item's event may complete at any time, so one more count lasts until this item has ended.
  uint cell = wait_count || event ? new_event(header->owner, event ? 2 : 1, wait_count + !PRIVATE_EVENTS) : 0;
  // `event` may point into `waits`, so it is written last.
  ROLLED for (uint i = 0; wait_count && i < wait_count; i++)
    if (!subscribe(cell, waits[i])) atomic_dec(&cell_at(cell)->unmet);
  // An event that nobody asked for owns nothing, or a chain of joins would keep all of its cells.
  if (event) {
    *event = event_handle(cell);
    header->owner = cell;
    header->task |= TASK_OWNS_EVENT;
  }
  if (wait_count) {
    STATE->waiting++;
    if (!PRIVATE_EVENTS) push_signal(cell | ARMS);
    return record_in(cell);
  }
  if (resumable) await_room();
  return push(record_weight(header->task, 0, header->end, 0));
}

// Item. Checks a launch and fills in its header. Returns whether it needs a record.
uint clspawn_accept(private int* status, private Header* header, uint task, ulong queue, uint wait_count,
                    const ulong* waits, ulong* event, uint dimensions, uint local_bytes, uint size_x, uint size_y,
                    uint size_z, uint group_x, uint group_y, uint group_z) {
  Range range = {dimensions, local_bytes, {size_x, size_y, size_z}, {group_x, group_y, group_z}};
  int code = queue ? check_range(&range) : CLK_INVALID_QUEUE;
  if (code == CLK_SUCCESS && (wait_count || waits)) code = check_waits(wait_count, waits);
  // An item that launches in a loop pays for every branch here, and only groups divide by a size.
  Grid grid = {0};
  if (!(task & TASK_GROUPED) || code == CLK_SUCCESS) grid = grid_of(&range, task);
  if ((code == CLK_SUCCESS) & (grid.slots > MAX_SLOTS)) code = CLK_OUT_OF_RESOURCES;
  *status = code;
  *header = (Header){task, 0, grid.slots, 0, grid.pitch};
  // An empty range runs nothing, but its event still follows its wait list.
  if (event && grid.slots == 0) *header = (Header){TASK_NOTHING, 0, 1, 0, 1};

  bool needs_record = (code == CLK_SUCCESS) & (header->end != 0);
  if (!needs_record && code != CLK_SUCCESS) refuse(code);
  return needs_record;
}

// Item.
int clspawn_enqueue_marker(ulong queue, uint wait_count, const ulong* waits, ulong* event) {
  int status;
  Header header;
  // Unlike a kernel, a marker must have something to wait for.
  if (wait_count == 0) waits = (const ulong*)&status;
  if (clspawn_accept(&status, &header, TASK_NOTHING, queue, wait_count, waits, event, 1, 0, 1, 1, 1, 0, 1, 1)) {
    global uint4* record = clspawn_place(&header, true, wait_count, waits, event);
    write_header(record, header.task, 0, 1, 0, 1, header.owner);
  }
  return status;
}

// Item. The kernel query functions.
uint clspawn_max_group(void) { return clspawn_setting(Setting_MaxGroup); }
uint clspawn_preferred_multiple(void) { return lesser(WIDTH, 32); }

uint clspawn_group_items(uint size_x, uint size_y, uint size_z, uint group_x, uint group_y, uint group_z) {
  Range range = {3, 0, {size_x, size_y, size_z}, {group_x, group_y, group_z}};
  return volume(group_of(&range));
}
