// Which lane runs which work-item when several small launches share a round.

// A lane's work-item: how many records are newer than its own, and its slot in that record.
typedef struct {
  uint newer, slot, active;
} Seat;

// The lanes that the `count` newest records take. There must be at least one.
static uint weight_of_newest(uint count) { return WORKER->weight_top - weight_below(WORKER->top - count); }

static const global uint4* record_of(Seat seat) { return stack_record(WORKER->top - seat.newer - 1); }

// Worker. Seats as many of the newest records as fit. Unless that is known to be all of them, it
// leaves what remains of the stack in `Shared.cut`.
static Seat find_seat(bool takes_all) {
  // Launches often have equal sizes, and then as many records are newer than the lane's as last time.
  uint most = lesser(stack_depth(), WIDTH), newer = lesser(STATE->newer, most - 1);
  uint start = weight_of_newest(greater(newer, 1)), reach = weight_of_newest(newer + 1);
  if (((newer != 0) & (LANE < start)) | ((LANE >= reach) & (LANE < stack_weight()))) {
    newer = 0;
    ROLLED for (uint high = most - 1; newer < high;) {
      uint middle = (newer + high + 1) / 2;
      if (weight_of_newest(middle) > LANE)
        high = middle - 1;
      else
        newer = middle;
    }
    STATE->newer = newer;
    start = weight_of_newest(greater(newer, 1));
    reach = weight_of_newest(newer + 1);
  }
  bool active = LANE < reach && (takes_all || reach <= WIDTH);
  bool ends_record = !takes_all && active && LANE + 1 == reach;
  if (ends_record && (newer + 1 == stack_depth() || weight_of_newest(newer + 2) > WIDTH)) {
    SHARED->cut[0] = WORKER->top - newer - 1;
    SHARED->cut[1] = WORKER->weight_top - reach;
  }
  return (Seat){newer, LANE - (newer ? start : 0), active};
}

// Worker. Swaps seats so that the items of one task are neighbours, which a GPU runs together.
static Seat bin_by_task(Seat seat) {
  uint bins = clspawn_setting(Setting_Bins), bin = seat.active ? (record_of(seat)->s0 & TASK_INDEX_MASK) % bins : 0;
  FOR_LANES(i, bins) SHARED->scratch[i] = 0;
  sync();
  uint lane = add_shared(&SHARED->scratch[bin], 1);
  sync();
  for (uint earlier = 0; earlier + 1 < bins; earlier++) lane += earlier < bin ? SHARED->scratch[earlier] : 0;
  SHARED->receivers[lane] = seat.newer << 16 | seat.slot << 1 | seat.active;
  sync();
  uint swapped = SHARED->receivers[LANE];
  return (Seat){swapped >> 16, (swapped & 0xffff) >> 1, swapped & 1};
}
