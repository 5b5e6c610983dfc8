// Conjugate gradients: a long chain of small kernels that launch nothing.

#include "cg_steps.h"
