/* How often each block runs, guessed from the loops and branches around it. */
#include "cfg/body.h"

enum { LOOP_ROUNDS = 8, DEEPEST_LOOP = 3 };

static uint32_t outermost(uint32_t *shortcuts, uint32_t index)
{
    while (shortcuts[index]) {
        uint32_t next = shortcuts[index];
        shortcuts[index] = shortcuts[next] ? shortcuts[next] : next;
        index = next;
    }
    return index;
}

/* Inner loops first, each by walking back from its latches. `ranks` are places in the postorder. */
static uint32_t *find_depths(Arena *arena, const Body *body, const uint32_t *ranks)
{
    uint32_t *headers = ARENA_NEW(arena, uint32_t, body->blocks.count);
    uint32_t *shortcuts = ARENA_NEW(arena, uint32_t, body->blocks.count);
    Uint32Array pending = {0};
    ARRAY_FOR_EACH(header, &body->postorder) {
        if (body->blocks.items[*header].heads_loop) {
            ARRAY_PUSH(arena, &pending, *header);
        }
        while (pending.count) {
            uint32_t inside = ARRAY_POP(&pending);
            GRAPH_FOR_EACH(source, &body->predecessors, inside) {
                uint32_t member = outermost(shortcuts, *source);
                if (ranks[member] < ranks[*header]) {
                    headers[member] = shortcuts[member] = *header;
                    ARRAY_PUSH(arena, &pending, member);
                }
            }
        }
    }
    uint32_t *depths = shortcuts;
    for (uint32_t rank = body->postorder.count; rank-- > 0;) {
        uint32_t index = body->postorder.items[rank];
        depths[index] = depths[headers[index]] + body->blocks.items[index].heads_loop;
    }
    return depths;
}

const uint32_t *body_frequencies(Arena *arena, const Body *body)
{
    uint32_t *ranks = ARENA_NEW(arena, uint32_t, body->blocks.count);
    ARRAY_FOR_EACH(index, &body->postorder) {
        ranks[*index] = (uint32_t)(index - body->postorder.items);
    }
    const uint32_t *depths = find_depths(arena, body, ranks);
    uint32_t *frequencies = ARENA_NEW(arena, uint32_t, body->blocks.count);
    frequencies[0] = FREQUENCY_OF_ENTRY;
    for (uint32_t rank = body->postorder.count; rank-- > 0;) {
        uint32_t index = body->postorder.items[rank], total = 0;
        const BasicBlock *block = &body->blocks.items[index];
        frequencies[index] =
            MINIMUM(frequencies[index] * (block->heads_loop ? LOOP_ROUNDS : 1),
                    (uint32_t)FREQUENCY_OF_ENTRY << 3 * MINIMUM(depths[index], DEEPEST_LOOP));
        for (int round = 0; round < 2; round++) {
            GRAPH_FOR_EACH(next, &body->flow, index) {
                bool leaves = depths[*next] < depths[index] ||
                              body->blocks.items[*next].reaches_return < block->reaches_return;
                uint32_t weight = leaves ? 1 : LOOP_ROUNDS - 1;
                total += round ? 0 : weight;
                frequencies[*next] +=
                    round && ranks[*next] < rank ? frequencies[index] * weight / total : 0;
            }
        }
    }
    return frequencies;
}
