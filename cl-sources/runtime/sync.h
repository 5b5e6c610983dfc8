// Barriers, fences and access to words that other workers use.

// Worker. Orders the lanes' local and global accesses among themselves.
static void sync(void) {
  if (WIDTH > 1) clspawn_lane_barrier();
}

// Lane. Orders this lane's accesses, and those that a `sync` put before them, for other workers.
// The batched path needs none: nothing is handed over inside a launch.
static void handover_fence(void) {
  if (PERSISTENT) clspawn_device_fence();
}

// Lane. On a device that we know nothing about, only atomics are sure to reach shared memory.
static uint peek(volatile global uint* word) {
  return clspawn_setting(Setting_Fenced) ? *word : atomic_or(word, 0u);
}

static void poke(volatile global uint* word, uint value) {
  if (clspawn_setting(Setting_Fenced))
    *word = value;
  else
    atomic_xchg(word, value);
}

// Lane. Returns the old value.
static uint add_shared(local uint* word, uint amount) {
  if (WIDTH > 1) return atomic_add(word, amount);
  uint old = *word;
  *word = old + amount;
  return old;
}

// Worker. Lane 0's value, in all lanes.
static uint from_first_lane(uint value) {
  if (WIDTH == 1) return value;
  sync();
  if (LANE == 0) SHARED->broadcast = value;
  sync();
  return SHARED->broadcast;
}

// Worker, after a `sync`. What the lanes have added to `counter` since the last call.
static uint added_since(local uint* counter, uint* seen) {
  uint now = *counter, added = now - *seen;
  *seen = now;
  return added;
}

// Lane. Asks all workers to park, so that this launch ends.
static void request_stop(void) { poke(&PROGRESS->stop, STATE->launch.number + 1); }

static bool stop_requested(void) { return peek(&PROGRESS->stop) == STATE->launch.number + 1; }

// Lane 0. Whether rounds have become so much longer that the budget would come too late.
static bool alarm_rings(void) {
  if (!STATE->launch.alarm || !STATE->rounds) return false;
  volatile global uint* host_clock = (volatile global uint*)STATE->launch.host_clock;
  if (host_clock) return (int)(*host_clock - STATE->launch.alarm) >= 0;
  return (uint)clspawn_clock() - SHARED->began > STATE->launch.alarm;
}

static uint busy_workers(void) { return peek(&PROGRESS->census) & 0xffff; }

// SPIR-V's scopes and memory semantics.
enum { SCOPE_DEVICE = 1, SCOPE_WORK_GROUP = 2 };
enum { ACQUIRES = 0x2 | 0x8 | 0x10, RELEASES = 0x4 | 0x8 | 0x10, ORDERS_GLOBAL_MEMORY = 0x200 };

static void fence_at(uint scope) {
  if (scope <= SCOPE_DEVICE)
    clspawn_program_fence();
  else if (scope == SCOPE_WORK_GROUP)
    clspawn_group_fence();
}

// Item. The ordering that goes with an atomic, which itself is always relaxed.
void clspawn_before_atomic(uint scope, uint semantics) {
  if (semantics & RELEASES) fence_at(scope);
}

void clspawn_after_atomic(uint scope, uint semantics) {
  if (semantics & ACQUIRES) fence_at(scope);
}

// Item. `mem_fence` and `atomic_work_item_fence`.
void clspawn_fence(uint scope, uint semantics) {
  fence_at(semantics & ORDERS_GLOBAL_MEMORY ? scope : (scope < SCOPE_WORK_GROUP ? SCOPE_WORK_GROUP : scope));
}

// Item. `work_group_barrier`; the rendezvous itself orders all memory within the group.
void clspawn_barrier(uint scope, uint semantics) {
  bool wide = scope <= SCOPE_DEVICE && (semantics & ORDERS_GLOBAL_MEMORY);
  if (wide) clspawn_program_fence();
  clspawn_rendezvous();
  if (wide) clspawn_program_fence();
}
