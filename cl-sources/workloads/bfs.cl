// Breadth-first search. Each level is a launch with one work-item per vertex, and a vertex with more
// than `cutoff` neighbours launches a child to visit them. An event holds the next level back.

#include "bfs_graph.h"

static void expand(Graph graph, uint vertex, uint distance) {
    uint first = graph.starts[vertex], degree = graph.starts[vertex + 1] - first;
    if (degree > graph.cutoff) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(degree), ^{
            visit(graph, graph.neighbours[first + get_global_id(0)], distance);
        });
    } else {
        for (uint i = 0; i < degree; i++) visit(graph, graph.neighbours[first + i], distance);
    }
}

// Expands the vertices found from `begin` on, whose new neighbours are at `distance`.
static void search_level(Graph graph, uint begin, uint distance) {
    uint end = *graph.found_count;
    if (end == begin) return;
    clk_event_t expanded;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(end - begin), 0, NULL, &expanded, ^{
        expand(graph, graph.found[begin + get_global_id(0)], distance);
    });
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &expanded, NULL, ^{
        search_level(graph, end, distance + 1);
    });
    release_event(expanded);
}

kernel void bfs(global const uint* starts, global const uint* neighbours, global uint* distances,
                global uint* found, global uint* found_count, uint source, uint cutoff) {
    Graph graph = {starts, neighbours, distances, found, found_count, cutoff};
    visit(graph, source, 0);
    search_level(graph, 0, 1);
}
