#include "base/graph.h"

Graph graph_from_edges(Arena *arena, uint32_t node_count, const EdgeArray *edges)
{
    Graph graph = {node_count, ARENA_NEW(arena, uint32_t, node_count + 1),
                   ARENA_NEW(arena, uint32_t, edges->count)};
    ARRAY_FOR_EACH(edge, edges) {
        graph.starts[edge->from]++;
    }
    for (uint32_t node = 0; node < node_count; node++) {
        graph.starts[node + 1] += graph.starts[node];
    }
    for (uint32_t i = edges->count; i-- > 0;) {
        graph.targets[--graph.starts[edges->items[i].from]] = edges->items[i].to;
    }
    return graph;
}

Graph graph_reversed(Arena *arena, const Graph *graph)
{
    EdgeArray edges = {.items = ARENA_NEW(arena, Edge, graph->starts[graph->node_count])};
    for (uint32_t node = 0; node < graph->node_count; node++) {
        GRAPH_FOR_EACH(successor, graph, node) {
            edges.items[edges.count++] = (Edge){*successor, node};
        }
    }
    return graph_from_edges(arena, graph->node_count, &edges);
}

/* A depth-first search with its own stack, since call chains can be 100,000 deep. */
typedef struct {
    const Graph *graph;
    uint32_t *cursors; /* 0 until a node is reached, then one more than its next edge */
    uint32_t *stack;
    Uint32Array finished;
} Search;

static Search search_create(Arena *arena, const Graph *graph)
{
    uint32_t count = graph->node_count;
    return (Search){graph,
                    ARENA_NEW(arena, uint32_t, count),
                    ARENA_NEW(arena, uint32_t, count),
                    {ARENA_NEW(arena, uint32_t, count), 0, count}};
}

static void search_from(Search *search, uint32_t root)
{
    const Graph *graph = search->graph;
    if (search->cursors[root]) {
        return;
    }
    uint32_t depth = 0;
    search->stack[depth++] = root;
    search->cursors[root] = graph->starts[root] + 1;
    while (depth > 0) {
        uint32_t node = search->stack[depth - 1];
        if (search->cursors[node] > graph->starts[node + 1]) {
            search->finished.items[search->finished.count++] = node;
            depth--;
            continue;
        }
        uint32_t successor = graph->targets[search->cursors[node]++ - 1];
        if (!search->cursors[successor]) {
            search->cursors[successor] = graph->starts[successor] + 1;
            search->stack[depth++] = successor;
        }
    }
}

Uint32Array graph_postorder(Arena *arena, const Graph *graph, uint32_t root_count)
{
    Search search = search_create(arena, graph);
    for (uint32_t root = 0; root < root_count; root++) {
        search_from(&search, root);
    }
    return search.finished;
}

/* Searching the reversed graph in reverse postorder yields one strong component at a time. */
bool *graph_find_cycles(Arena *arena, const Graph *graph)
{
    bool *cyclic = ARENA_NEW(arena, bool, graph->node_count);
    Uint32Array order = graph_postorder(arena, graph, graph->node_count);
    Graph reversed = graph_reversed(arena, graph);
    Search search = search_create(arena, &reversed);
    while (order.count > 0) {
        uint32_t root = ARRAY_POP(&order), first = search.finished.count;
        search_from(&search, root);
        for (uint32_t i = first; i < search.finished.count; i++) {
            cyclic[search.finished.items[i]] = search.finished.count - first > 1;
        }
        GRAPH_FOR_EACH(successor, graph, root) {
            cyclic[root] |= *successor == root;
        }
    }
    return cyclic;
}

Worklist worklist_create(Arena *arena, uint32_t node_count)
{
    return (Worklist){.ring = ARENA_NEW(arena, uint32_t, node_count),
                      .queued = ARENA_NEW(arena, bool, node_count),
                      .capacity = node_count};
}

void worklist_add(Worklist *worklist, uint32_t node)
{
    if (!worklist->queued[node]) {
        worklist->queued[node] = true;
        uint32_t end = worklist->head + worklist->count++;
        worklist->ring[end < worklist->capacity ? end : end - worklist->capacity] = node;
    }
}

bool worklist_take(Worklist *worklist, uint32_t *node)
{
    if (worklist->count == 0) {
        return false;
    }
    *node = worklist->ring[worklist->head];
    worklist->head = worklist->head + 1 < worklist->capacity ? worklist->head + 1 : 0;
    worklist->count--;
    worklist->queued[*node] = false;
    return true;
}
