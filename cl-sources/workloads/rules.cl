// Rewriting by many different tasks: a word's top bits choose which of sixteen blocks it launches.

#include "rules_steps.h"

#define LAUNCH_RULE(rule)                                                                               \
    case rule:                                                                                          \
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(results_of(rule)), ^{ \
            rewrite(sums, apply(rule, word, get_global_id(0)), depth - 1);                              \
        });                                                                                             \
        break;

static void rewrite(global uint* sums, uint word, uint depth) {
    if (depth == 0) {
        add_leaf(sums, word);
        return;
    }
    switch (rule_of(word)) { EACH_RULE(LAUNCH_RULE) }
}

kernel void rules(global uint* sums, uint word, uint depth) {
    rewrite(sums, word, depth);
}
