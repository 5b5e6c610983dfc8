// Sixteen rules that each turn a word into one to four others. The CUDA peers include this file too.

#define SUMS 4096

// Calls `action` with every rule's number.
#define EACH_RULE(action)                                                     \
    action(0) action(1) action(2) action(3) action(4) action(5) action(6)     \
    action(7) action(8) action(9) action(10) action(11) action(12) action(13) \
    action(14) action(15)

static uint rule_of(uint word) {
    return word >> 28;
}

static uint results_of(uint rule) {
    return 1 + rule % 4;
}

// With a constant `rule`, each is a piece of code of its own.
static uint apply(uint rule, uint word, uint index) {
    for (uint round = 0; round < 8 + rule; round++) {
        word = (word ^ word >> (rule + 8)) * (0x9e3779b1u + 2 * rule) + index + 1;
    }
    return word;
}

static void add_leaf(global uint* sums, uint word) {
    atomic_add(&sums[word % SUMS], word);
}
