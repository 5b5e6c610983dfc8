// Hand-over between workers.
//
// An idle worker sets its bit and watches its own mailbox. A worker with a surplus claims bits and
// writes to those mailboxes, so nobody waits for a worker that has not started and no word is
// polled by all. On the batched path mail is read in the next launch.

// What a worker knows of the others.
enum { News_Idle = 1, News_ManyIdle = 2, News_Stop = 4, News_Away = 8 };

#define MAX_RECEIVERS (sizeof(SHARED->receivers) / sizeof(uint))
// Ending a launch to reach workers that have left must be paid for by this many rounds or pieces.
#define ROUNDS_PER_LAUNCH (WIDTH == 1 ? 256 : 8)
#define PIECES_PER_LAUNCH (WIDTH == 1 ? 16 : 1)
// While few are idle, nearly all who look for them find that another worker was faster.
#define ROUNDS_AFTER_A_MISS (WIDTH == 1 ? 0 : 8)

// Lane.
static uint read_news(void) {
  uint idle = STATE->launch.workers - busy_workers();
  bool away = !PERSISTENT || peek(&PROGRESS->away) == STATE->launch.number + 1;
  return (idle ? News_Idle : 0) | (idle * 8 >= STATE->launch.workers ? News_ManyIdle : 0) |
         (stop_requested() || (WIDTH > 1 && alarm_rings()) ? News_Stop : 0) | (away ? News_Away : 0);
}

// The batched path writes one mailbox while the other is being read.
static uint mailbox_index(bool sending) { return PERSISTENT ? 0 : (STATE->launch.number + sending) & 1; }

static global uint* mail_count(uint worker, bool sending) {
  return &STATE->control->mail[worker][mailbox_index(sending)];
}

static global uint4* mailbox(uint worker, bool sending) {
  global uint4* both = (global uint4*)(home_of(worker) + clspawn_area(Area_Mail));
  return both + mailbox_index(sending) * PAGE_RECORDS * RECORD_QUADS;
}

// Lane. Up to `count` of the set bits, from a place that differs between donors.
static uint pick_bits(uint bits, uint count, uint turn) {
  if (popcount(bits) <= count) return bits;
  uint rest = rotate(bits, turn);
  ROLLED while (count--) rest &= rest - 1;
  return bits ^ rotate(rest, -turn);
}

// Worker. Claims up to `wanted` idle workers, lists them in `Shared.receivers` and counts them.
static uint claim_receivers(uint wanted) {
  uint words = divide_up(STATE->launch.workers, 32), turn = STATE->identity * 7 + STATE->rounds;
  uint start = turn % words;
  sync();
  FOR_LANES(i, words) SHARED->scratch[i] = peek(&STATE->control->idle[(start + i) % words]);
  if (LANE == 0) SHARED->totals[0] = 0;
  sync();
  FOR_LANES(i, words) {
    uint earlier = 0, word = (start + i) % words;
    ROLLED for (uint j = 0; j < i && earlier < wanted; j++) earlier += popcount(SHARED->scratch[j]);
    uint won = earlier < wanted ? pick_bits(SHARED->scratch[i], wanted - earlier, turn * 11) : 0;
    if (!won) continue;
    won &= atomic_and(&STATE->control->idle[word], ~won);
    ROLLED for (uint at = add_shared(&SHARED->totals[0], popcount(won)); won; won &= won - 1)
      SHARED->receivers[at++] = word * 32 + (31 - clz(won & -won));
  }
  sync();
  uint claimed = SHARED->totals[0];
  if (LANE == 0 && claimed) {
    atomic_add(&PROGRESS->census, claimed);
    atomic_add(&PROGRESS->shares, claimed);
  }
  return claimed;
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
  uint each = clamp((WORKER->base - WORKER->bottom) / (receivers + 1), 1u, PAGE_RECORDS);
  FOR_LANES(i, receivers * each)
  copy_record(mailbox(SHARED->receivers[i % receivers], true) + i / receivers * RECORD_QUADS,
              stack_record(WORKER->bottom + i));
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
    global uint4* piece = mailbox(SHARED->receivers[i], true);
    uint begin = min((ulong)(i + 1) * size, (ulong)left), end = lesser(left - begin, size) + begin;
    copy_record(piece, (global uint4*)held);
    // An empty piece still has to end; it does so as a record of one slot that runs nothing.
    uint join = WORKER->join + (in_crew() ? i + 1 : 0);
    *piece = begin < end ? (uint4)(held->task, WORKER->cursor + begin, WORKER->cursor + end, join)
                         : (uint4)(TASK_NOTHING, 0, 1, join);
  }
  WORKER->limit = WORKER->cursor + lesser(size, left);
}

// Worker. Gives idle workers what this one cannot use soon.
static void share_surplus(uint records, uint pieces) {
  uint page = 0;
  bool may_lead = false;
  if (DEFERS && !records && !WORKER->join && (held_header()->task & TASK_DEFERS)) {
    uint stragglers = LANE == 0 ? peek(&STATE->control->meetings[STATE->identity].members) : 0;
    if (!take_pages(1)) return;
    page = SHARED->scratch[0];
    may_lead = !from_first_lane(stragglers);
  }
  uint receivers = claim_receivers(lesser(records ? records : pieces, MAX_RECEIVERS)), each = 1;
  bool leads = may_lead && suits_crew(held_header()->task, WORKER->limit - WORKER->cursor, receivers + 1);
  if (page && (leads || !receivers) && LANE == 0) pool_give(Pool_Pages, page);
  if (!receivers) {
    STATE->news &= ~News_Idle;
    STATE->next_offer = STATE->rounds + ROUNDS_AFTER_A_MISS;
    return;
  }
  if (records)
    each = deal_records(receivers);
  else
    deal_pieces(receivers, leads ? CREW_PLACE(STATE->identity, receivers + 1, 0) : page);
  sync();
  // The fence orders the records, and all that their launchers wrote, before the count.
  if (LANE < receivers) handover_fence();
  FOR_LANES(i, receivers) poke(mail_count(SHARED->receivers[i], true), each);
  if (STATE->news & News_Away) STATE->news |= News_Stop;
}

// Worker. Whether there is a surplus; if so, shares it when that is worth the cost.
static bool offer_surplus(void) {
  uint records = spare_records(), pieces = spare_pieces(), news = STATE->news;
  if (!records && !pieces) return false;
  uint enough_rounds = !pieces ? ROUNDS_PER_LAUNCH : pieces >= PIECES_PER_LAUNCH ? 0 : ROUNDS_PER_LAUNCH / 8;
  bool worth_a_launch = (news & News_ManyIdle) && STATE->rounds >= enough_rounds;
  bool may_find_any = (news & News_Idle) && ((news & News_ManyIdle) || STATE->rounds >= STATE->next_offer);
  if (may_find_any && (!(news & News_Away) || (news & News_Stop) || worth_a_launch))
    share_surplus(records, pieces);
  return true;
}

// Lane. The number of records in this worker's mailbox, or 0 if it should leave.
static uint wait_for_mail(void) {
  global uint* count = mail_count(STATE->identity, false);
  if (!WORKER->listed) {
    // The emptied mailbox must be seen before the bit is.
    handover_fence();
    atomic_or(&STATE->control->idle[STATE->identity / 32], 1u << STATE->identity % 32);
    atomic_dec(&PROGRESS->census);
  }
  ROLLED for (uint polls = 0;; polls++) {
    // Polling with an acquire would keep emptying the cache that other workers use.
    if (peek(count)) {
      uint records = PERSISTENT ? clspawn_acquire(count) : peek(count);
      poke(count, 0);
      return records;
    }
    if (!PERSISTENT || ((polls < 16 || polls % 8 == 0) && (!busy_workers() || stop_requested()))) return 0;
    if (polls == clspawn_setting(Setting_Patience)) {
      poke(&PROGRESS->away, STATE->launch.number + 1);
      return 0;
    }
  }
}

// Worker, with nothing to do. False if no work came.
static bool receive(void) {
  uint records = from_first_lane(LANE == 0 ? wait_for_mail() : 0);
  WORKER->listed = !records;
  if (!records) return false;
  // Starting over keeps the stack's busy end in the caches.
  WORKER->bottom = WORKER->top = WORKER->weight_bottom = WORKER->weight_top = 0;
  WORKER->has_worked = true;
  adopt(mailbox(STATE->identity, false), records);
  return true;
}
