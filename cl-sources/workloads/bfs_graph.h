// A graph that is being searched breadth first. The CUDA peers include this file too.

#define UNSEEN (~0u)

typedef struct {
    // The neighbours of v are neighbours[starts[v]] up to neighbours[starts[v + 1]].
    global const uint *starts, *neighbours;
    global uint* distances;
    // The vertices found so far, nearest first, and their number.
    global uint *found, *found_count;
    // A vertex with more neighbours than this does not visit them by itself.
    uint cutoff;
} Graph;

static void visit(Graph graph, uint vertex, uint distance) {
    global uint* known = &graph.distances[vertex];
    if (*known == UNSEEN && atomic_cmpxchg(known, UNSEEN, distance) == UNSEEN) {
        graph.found[atomic_inc(graph.found_count)] = vertex;
    }
}
