// A chain that never ends is stopped at its deadline.
//! timeout 1
//! run-error timed out
//! exclude native: a native launch cannot be stopped
#include "../check.h"

static void link(void) { enqueue_kernel(AT_ONCE, ndrange_1D(1), ^{ link(); }); }

kernel void root(void) { link(); }
