// A refused launch fails the run although the kernel ignores the return code.
//! run-error refused
//! arg bytes = uint 0
//! driver-fault intel/native: the run succeeded
#include "../check.h"

kernel void root(uint bytes) {
    enqueue_kernel(AT_ONCE, ndrange_1D(1), ^(local void* memory) { *(volatile local int*)memory = 1; }, bytes);
}
