/* A conservative garbage collector takes any word of a stack for a pointer, so it needs every saved
 * register there. One that starts from r1 shows in the frame analysis. The others start from the
 * address of a local, and are known by three signs. */
#include "interprocedural/solver.h"
#include "ppc/convention.h"

/* Messages of the Boehm collector, Mono's SGen, JavaScriptCore, Tamarin's MMgc and Ruby. */
static bool holds_known_library(const Image *image)
{
    static const char *const messages[] = {"GC Warning: ", "GC_push_all_stacks",
                                           "sgen-gc.c",    "MachineStackMarker",
                                           "MMgc",         "rb_gc_mark"};
    ARRAY_FOR_EACH(section, &image->sections) {
        const char *bytes = (const char *)image_bytes(image, section->address, section->size);
        for (size_t i = 0; bytes && !section->executable && i < COUNT_OF(messages); i++) {
            if (string_find(bytes, section->size, messages[i], strlen(messages[i]))) {
                return true;
            }
        }
    }
    return false;
}

/* It keeps the address of a local in a global, and compares pointers with that. */
static bool scans_to_marker(const Solver *solver)
{
    Arena arena = {0};
    Uint32Array markers = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(marker, &solver->facts[index].frame.markers) {
            ARRAY_PUSH(&arena, &markers, *marker);
        }
    }
    array_sort_unique(&markers);
    bool scans = false;
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(limit, &solver->facts[index].frame.limits) {
            scans |= ARRAY_FIND(&markers, *limit) != NULL;
        }
    }
    arena_free(&arena);
    return scans;
}

/* It calls setjmp and does not look at the result: it only wants the registers on the stack. */
static bool dumps_registers(const LocalFacts *facts, uint32_t index)
{
    const Body *body = facts->body;
    if (body->blocks.items[index].site != SITE_SETJMP || !facts->frame.blocks[index].passes_local ||
        body->blocks.items[index].exit != EXIT_JUMP) {
        return false;
    }
    const BlockFacts *next = &facts->blocks[graph_successors(&body->flow, index).items[0]];
    return !registers_have(next->reads, PPC_R(3)) &&
           (registers_have(next->writes, PPC_R(3)) ||
            body->blocks.items[next - facts->blocks].site != SITE_NONE);
}

bool find_collector(const Solver *solver)
{
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(position, &solver->facts[index].body->postorder) {
            if (dumps_registers(&solver->facts[index], *position)) {
                return true;
            }
        }
    }
    return scans_to_marker(solver) || holds_known_library(solver->summaries->program->image);
}
