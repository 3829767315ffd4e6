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

enum { JUMP_BUFFER_SIZE = 0x138 }; /* As far as the console's has scalar registers */

/* Whether the caller of this setjmp shows an interest in the buffer: that is a global, or the
 * function loads from it, or it is a local whose address is wanted for something else. */
static bool opens_buffer(const Program *program, const LocalFacts *facts, uint32_t index)
{
    const Body *body = facts->body;
    const BasicBlock *site = &body->blocks.items[index];
    int32_t base = 3, offset = 0;
    for (uint32_t step = 0; step < site->step_count; step++) {
        PpcInstruction last = body_instruction(program, body->steps.items[site->first_step + step]);
        if (last.opcode == PPC_ADDI && last.d == 3) {
            base = last.a;
            offset = last.immediate;
        } else if (last.opcode == PPC_OR && last.a == 3) {
            base = last.b;
            offset = 0;
        }
    }
    ARRAY_FOR_EACH(block, &body->blocks) {
        bool copies_count = facts->frame.blocks[index].passes_local && block->site != SITE_SETJMP &&
                            block->site != SITE_LONGJMP;
        for (uint32_t step = 0; step < block->step_count; step++) {
            PpcInstruction other =
                body_instruction(program, body->steps.items[block->first_step + step]);
            bool is_inside = other.a == base && other.immediate >= offset &&
                             other.immediate < offset + JUMP_BUFFER_SIZE;
            if ((block == site && other.opcode == PPC_ADDIS && other.d == base) ||
                (is_inside &&
                 (other.flags & PPC_LOADS || (other.opcode == PPC_ADDI && copies_count)))) {
                return true;
            }
        }
    }
    return false;
}

bool find_buffer_reader(const Solver *solver)
{
    for (uint32_t index = 0; index < solver->count; index++) {
        const LocalFacts *facts = &solver->facts[index];
        ARRAY_FOR_EACH(position, &facts->body->postorder) {
            if (facts->body->blocks.items[*position].site == SITE_SETJMP &&
                opens_buffer(solver->summaries->program, facts, *position)) {
                return true;
            }
        }
    }
    return false;
}
