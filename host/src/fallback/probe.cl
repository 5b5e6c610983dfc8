// Questions that only the device can answer. The host defines FENCE.

#define WORDS 16
#define EXCHANGES 64
#define PATIENCE 20000

typedef struct {
  uint flag, padding[31], words[32];
} Channel;

// Pairs of groups take turns to write and to read the same words, as workers do with mail.
// Each reader has the old words in its cache. `counts` are arrivals and stale words.
kernel void visibility(global Channel* channels, global uint* counts) {
  uint ticket = atomic_inc(&counts[0]);
  global Channel* channel = channels + ticket / 2;
  volatile global uint* flag = &channel->flag;
  for (uint turn = 1; turn <= EXCHANGES; turn++) {
    // The first to arrive writes first, so a pair that never runs at once still has one exchange.
    if (turn % 2 != ticket % 2) {
      for (uint i = 0; i < WORDS; i++) channel->words[i] = turn + i;
      FENCE;
      *flag = turn;
      continue;
    }
    // The partner may not start before this group has ended.
    for (uint polls = 0; *flag != turn; polls++)
      if (polls == PATIENCE) return;
    FENCE;
    for (uint i = 0; i < WORDS; i++)
      if (channel->words[i] != turn + i) atomic_inc(&counts[1]);
  }
}

kernel void address(global uchar* buffer, global ulong* answer) { *answer = (ulong)buffer; }
