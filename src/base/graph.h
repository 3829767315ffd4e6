/* Directed graphs over numbered nodes, and the orders in which data flow visits them. */
#pragma once
#include <stdbool.h>

#include "base/array.h"

typedef struct {
    uint32_t from, to;
} Edge;
typedef ARRAY(Edge) EdgeArray;

typedef struct {
    uint32_t node_count;
    uint32_t *starts; /* Node n's successors are targets[starts[n]] up to targets[starts[n + 1]] */
    uint32_t *targets;
} Graph;

/* Each node's successors keep the order of `edges`. */
Graph graph_from_edges(Arena *arena, uint32_t node_count, const EdgeArray *edges);
Graph graph_reversed(Arena *arena, const Graph *graph);

static inline Uint32Array graph_successors(const Graph *graph, uint32_t node)
{
    uint32_t count = graph->starts[node + 1] - graph->starts[node];
    return (Uint32Array){graph->targets + graph->starts[node], count, count};
}

#define GRAPH_FOR_EACH(successor, graph, node)                                 \
    for (const uint32_t *successor = (graph)->targets + (graph)->starts[node]; \
         successor != (graph)->targets + (graph)->starts[(node) + 1]; successor++)

/* The nodes reachable from the first `root_count`, each after its successors unless in a cycle. */
Uint32Array graph_postorder(Arena *arena, const Graph *graph, uint32_t root_count);

/* For each node, whether a path leads from it back to it. */
bool *graph_find_cycles(Arena *arena, const Graph *graph);

/* A queue of nodes that holds each at most once. */
typedef struct {
    uint32_t *ring;
    bool *queued;
    uint32_t capacity, head, count;
} Worklist;

Worklist worklist_create(Arena *arena, uint32_t node_count);
void worklist_add(Worklist *worklist, uint32_t node);
/* False when it is empty. */
bool worklist_take(Worklist *worklist, uint32_t *node);
