// Includes WORKLOAD_HEADER, which is OpenCL C, as CUDA. So a peer's threads do the very same work.

__device__ __forceinline__ uint get_global_id(uint) { return thread_index(); }
__device__ __forceinline__ uint get_local_id(uint) { return threadIdx.x; }
__device__ __forceinline__ uint get_group_id(uint dimension) { return dimension ? blockIdx.y : blockIdx.x; }
__device__ __forceinline__ uint atomic_add(uint* word, uint term) { return atomicAdd(word, term); }
__device__ __forceinline__ uint atomic_inc(uint* word) { return atomicAdd(word, 1u); }
__device__ __forceinline__ uint atomic_cmpxchg(uint* word, uint old, uint fresh) { return atomicCAS(word, old, fresh); }
__device__ __forceinline__ uint clz(uint word) { return __clz(word); }
__device__ __forceinline__ ulong rotate(ulong word, ulong bits) { return word << bits | word >> (-bits & 63); }

#define static __device__ __forceinline__
#define constant __device__ const
#define global
#define local
#define barrier(flags) __syncthreads()

#include WORKLOAD_HEADER

#undef static
#undef constant
#undef global
#undef local
#undef barrier
