// Hand-over on the persistent path.
//
// An idle worker sets its bit and watches its own mailbox. A worker with a surplus claims bits and
// writes to those mailboxes, so nobody waits for a worker that has not started and no word is
// polled by all.

static global uint* mail_count(uint worker) { return STATE->control->mail[worker]; }
static global uint4* mailbox(uint worker) { return (global uint4*)(home_of(worker) + clspawn_area(Area_Mail)); }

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

// Worker. Tells the receivers that each has so many records.
static void send_mail(uint receivers, uint each) {
  // The fence orders the records, and all that their launchers wrote, before the count.
  if (LANE < receivers) handover_fence();
  FOR_LANES(i, receivers) poke(mail_count(SHARED->receivers[i]), each);
}

// Lane. The number of records in this worker's mailbox, or 0 if it should leave.
static uint wait_for_mail(void) {
  global uint* count = mail_count(STATE->identity);
  if (!WORKER->listed) {
    // The emptied mailbox must be seen before the bit is.
    handover_fence();
    atomic_or(&STATE->control->idle[STATE->identity / 32], 1u << STATE->identity % 32);
    atomic_dec(&PROGRESS->census);
  }
  ROLLED for (uint polls = 0;; polls++) {
    // Polling with an acquire would keep emptying the cache that other workers use.
    if (peek(count)) {
      uint records = clspawn_acquire(count);
      poke(count, 0);
      return records;
    }
    if ((polls < 16 || polls % 8 == 0) && (!busy_workers() || stop_requested())) return 0;
    if (polls == clspawn_setting(Setting_Patience)) {
      poke(&PROGRESS->away, STATE->launch.number + 1);
      return 0;
    }
  }
}

// Worker, with nothing to do. False if no work came.
static bool receive_mail(void) {
  uint records = from_first_lane(LANE == 0 ? wait_for_mail() : 0);
  if (!start_over(records)) return false;
  adopt(mailbox(STATE->identity), records);
  return true;
}
