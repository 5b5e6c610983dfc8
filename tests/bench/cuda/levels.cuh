// What the host-driven peers share: the host launches one level, then reads the size of the next.

#pragma once

#include "peer.cuh"

constexpr uint WARP = 32, BLOCK = 256, ALL_LANES = ~0u;

template <class T>
T* allocate(size_t count) {
    T* memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

inline uint multiprocessors() {
    int count;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

// Waits for the device, and reads through pinned memory, which is the fastest way.
template <class T>
T read_back(const T* on_device) {
    static T* pinned = nullptr;
    if (!pinned) CHECK(cudaMallocHost(&pinned, sizeof(T)));
    CHECK(cudaMemcpy(pinned, on_device, sizeof(T), cudaMemcpyDeviceToHost));
    return *pinned;
}

__device__ __forceinline__ uint thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Takes `count` slots for each lane, with one atomic for the warp. All lanes call it.
__device__ __forceinline__ uint reserve(uint* size, uint count) {
    uint lane = threadIdx.x % WARP, end = count;
    for (uint step = 1; step < WARP; step *= 2) {
        uint below = __shfl_up_sync(ALL_LANES, end, step);
        if (lane >= step) end += below;
    }
    uint base = lane == WARP - 1 && end > 0 ? atomicAdd(size, end) : 0;
    return __shfl_sync(ALL_LANES, base, WARP - 1) + end - count;
}

// The nodes of one level, in either of two arrays, and a counter for each level.
template <class Node>
struct Frontier {
    static constexpr uint MAX_LEVELS = 256;
    Node *nodes, *next;
    uint* next_size;
    uint capacity, size = 0, level = 0;

    explicit Frontier(uint capacity)
        : nodes(allocate<Node>(capacity)), next(allocate<Node>(capacity)), next_size(allocate<uint>(MAX_LEVELS)), capacity(capacity) {}

    // The first level of a run, whose `count` nodes are the caller's business.
    Frontier first(uint count) const {
        CHECK(cudaMemsetAsync(next_size, 0, MAX_LEVELS * sizeof(uint)));
        Frontier frontier = *this;
        frontier.size = count;
        return frontier;
    }

    void advance() {
        if (++level == MAX_LEVELS) fail("levels", "too deep");
        size = read_back(next_size++);
        std::swap(nodes, next);
    }

    // Room for `count` nodes of the next level. All lanes call it.
    __device__ __forceinline__ Node* append(uint count) const {
        uint first = reserve(next_size, count);
        if (first + count > capacity) __trap();
        return next + first;
    }
};

// A `Tree` has `visit(node, level)`, which returns the number of children, and `child(node, index)`.
template <class Tree, class Node>
__global__ void __launch_bounds__(BLOCK) visit_level(Tree tree, Node root, Frontier<Node> frontier) {
    Node node = root;
    uint children = 0;
    if (thread_index() < frontier.size) {
        if (frontier.level > 0) node = frontier.nodes[thread_index()];
        children = tree.visit(node, frontier.level);
    }
    Node* slots = frontier.append(children);
    for (uint index = 0; index < children; index++) slots[index] = tree.child(node, index);
}

// Visits the tree down to `levels` or to its end, and returns the level that is left.
template <class Tree, class Node>
Frontier<Node> visit_levels(Tree tree, Node root, const Frontier<Node>& room, uint levels = ~0u) {
    Frontier<Node> frontier = room.first(1);
    for (; frontier.size > 0 && frontier.level < levels; frontier.advance()) {
        visit_level<<<blocks_for(frontier.size, BLOCK), BLOCK>>>(tree, root, frontier);
    }
    return frontier;
}
