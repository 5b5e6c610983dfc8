// What a worker gives to the others, and when. It travels by mail or lies on a shelf.

// Ending a launch to reach workers that have left must be paid for by this many rounds or pieces.
#define ROUNDS_PER_LAUNCH (WIDTH == 1 ? 256 : 8)
#define PIECES_PER_LAUNCH (WIDTH == 1 ? 16 : 1)
// While few are idle, nearly all who look for them find that another worker was faster.
#define ROUNDS_AFTER_A_MISS (WIDTH == 1 ? 0 : 8)
// Pieces on a shelf cannot be cut again in the launch that runs them, so there are several a worker.
#define SHELVED_PIECES (4 * STATE->launch.workers)
// A worker may shelve so many records however many others do.
#define FEWEST_SHELVED 16

static global uint4* outbox(uint receiver) {
  return PERSISTENT ? mailbox(SHARED->receivers[receiver]) : shelved(1, SHARED->receivers[0] + receiver);
}

// Worker. How many others the records that are free to run could keep busy.
static uint spare_records(void) {
  uint count = WORKER->base - WORKER->bottom, weight = WORKER->weight_base - WORKER->weight_bottom;
  bool occupied = WORKER->phase != Phase_Free || WORKER->pass != Pass_First;
  if (!occupied && (count < 2 || (WIDTH > 1 && weight <= CROWD))) return 0;
  // Half a crowd each leaves everyone room to grow before the next hand-over.
  return lesser(count - !occupied, WIDTH == 1 ? count : divide_up(weight, divide_up(CROWD, 2)) - !occupied);
}

static global Header* held_header(void) { return AREA(Header, Held); }

// Worker. How many others the rest of the held record could keep busy.
static uint spare_pieces(void) {
  if (WORKER->phase != Phase_Holding || in_crew()) return 0;
  uint task = held_header()->task, pitch = held_header()->pitch, left = WORKER->limit - WORKER->cursor;
  uint pieces = pieces_of(left, task, pitch);
  if (pieces < 2) return 0;
  // Children wait for the slowest piece. Once that costs a meeting anyway, a GPU's shortest is best.
  bool hurried = WIDTH > 1 && (task & TASK_DEFERS) && !WORKER->join;
  return (hurried ? greater(pieces, left / greater(WIDTH, pitch)) : pieces) - 1;
}

// Worker. Deals out the oldest records, which tend to be the largest. Returns how many each got.
static uint deal_records(uint receivers) {
  uint each = !PERSISTENT ? 1 : clamp((WORKER->base - WORKER->bottom) / (receivers + 1), 1u, PAGE_RECORDS);
  FOR_LANES(i, receivers * each)
  copy_record(outbox(i % receivers) + i / receivers * RECORD_QUADS, stack_record(WORKER->bottom + i));
  drop_bottom(receivers * each);
  return each;
}

// Worker. Keeps the first piece of the held record. A last piece may be empty.
static void deal_pieces(uint receivers, uint new_join) {
  global Header* held = held_header();
  uint left = WORKER->limit - WORKER->cursor, size = piece_size(left, receivers + 1, held->pitch);
  if (new_join) WORKER->join = new_join;
  if (new_join && !in_crew()) FOR_LANES(i, JOIN_LISTS) poke(&join_at(new_join)->lists[i], 0);
  if (LANE == 0) {
    if (in_crew())
      open_meeting(receivers + 1);
    else if (new_join)
      poke(&join_at(new_join)->pieces, receivers + 1);
    else if (WORKER->join)
      atomic_add(&join_at(WORKER->join)->pieces, receivers);
    if (EVENTS && held->owner) atomic_add(&cell_at(held->owner)->pending, receivers);
  }
  FOR_LANES(i, receivers) {
    global uint4* piece = outbox(i);
    uint begin = min((ulong)(i + 1) * size, (ulong)left), end = lesser(left - begin, size) + begin;
    copy_record(piece, (global uint4*)held);
    // An empty piece still has to end; it does so as a record of one slot that runs nothing.
    uint join = WORKER->join + (in_crew() ? i + 1 : 0);
    *piece = begin < end ? (uint4)(held->task, WORKER->cursor + begin, WORKER->cursor + end, join)
                         : (uint4)(TASK_NOTHING, 0, 1, join);
  }
  WORKER->limit = WORKER->cursor + lesser(size, left);
}

// Worker. How many of its records, or else pieces of the held one, it asks to shelve.
static uint shelf_share(uint records, uint pieces, uint busy) {
  if (records) {
    uint count = WORKER->base - WORKER->bottom - (WORKER->phase == Phase_Free && WORKER->pass == Pass_First);
    return lesser(count, greater(MOST_SHELVED / busy, FEWEST_SHELVED));
  }
  uint task = held_header()->task, left = WORKER->limit - WORKER->cursor;
  bool is_short = DEFERS && (task & TASK_DEFERS) && suits_crew(task, left, STATE->launch.workers);
  uint parts = lesser(pieces + 1, is_short ? lesser(STATE->launch.workers, MOST_CREW) : SHELVED_PIECES);
  return divide_up(left, piece_size(left, parts, held_header()->pitch)) - 1;
}

// Worker. Gives others its spare records, or else pieces of the held one.
static void share_surplus(uint records, uint pieces) {
  uint page = 0, busy = PERSISTENT ? 0 : greater(from_first_lane(LANE == 0 ? busy_workers() : 0), 1);
  bool may_lead = false;
  if (DEFERS && !records && !WORKER->join && (held_header()->task & TASK_DEFERS)) {
    uint stragglers = LANE == 0 ? peek(&STATE->control->meetings[STATE->identity].members) : 0;
    if (!take_pages(1)) return;
    page = SHARED->scratch[0];
    // Seats on a shelf each find a free worker only if nothing else is going on. The first launch
    // cannot tell, since workers join the census as they start.
    may_lead = !from_first_lane(stragglers) && (PERSISTENT || (busy == 1 && STATE->launch.number));
  }
  uint receivers = PERSISTENT ? claim_receivers(lesser(records ? records : pieces, MAX_RECEIVERS))
                              : reserve_shelf(shelf_share(records, pieces, busy));
  bool leads = may_lead && receivers < lesser(STATE->launch.workers, MOST_CREW) &&
               suits_crew(held_header()->task, WORKER->limit - WORKER->cursor, receivers + 1);
  if (page && (leads || !receivers) && LANE == 0) pool_give(Pool_Pages, page);
  if (!receivers) {
    STATE->news &= ~News_Idle;
    STATE->next_offer = STATE->rounds + ROUNDS_AFTER_A_MISS;
    return;
  }
  uint each = 1;
  if (records)
    each = deal_records(receivers);
  else
    deal_pieces(receivers, leads ? CREW_PLACE(STATE->identity, receivers + 1, 0) : page);
  sync();
  if (PERSISTENT) send_mail(receivers, each);
  if (STATE->news & News_Away) STATE->news |= News_Stop;
}

// Worker. Whether there is a surplus; if so, shares it when that is worth the cost.
static bool offer_surplus(void) {
  uint records = spare_records(), pieces = spare_pieces();
  if (!records && !pieces) return false;
  uint enough_rounds = !pieces ? ROUNDS_PER_LAUNCH : pieces >= PIECES_PER_LAUNCH ? 0 : ROUNDS_PER_LAUNCH / 8;
  bool has_paid = STATE->rounds >= enough_rounds;
  // A round of pieces may be long. A stop must not count before any work, or a late group would do none.
  if (!PERSISTENT && pieces && has_paid && !(STATE->news & News_ManyIdle))
    STATE->news |= from_first_lane(LANE == 0 ? read_news() : 0) & News_ManyIdle;
  uint news = STATE->news;
  bool many_idle = news & News_ManyIdle, may_end_launch = (news & News_Stop) || (many_idle && has_paid);
  if (PERSISTENT) {
    bool may_find_any = (news & News_Idle) && (many_idle || STATE->rounds >= STATE->next_offer);
    if (may_find_any && (!(news & News_Away) || may_end_launch)) share_surplus(records, pieces);
  } else if (many_idle && may_end_launch) {
    ROLLED for (uint turn = !records; turn < (pieces ? 2 : 1); turn++) share_surplus(turn ? 0 : records, pieces);
    STATE->news |= News_Stop;
  }
  return true;
}
