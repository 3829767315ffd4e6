/* Finds the instructions that are sure to enable overflow or underflow exceptions, after which any
 * float operation may give a scaled result. Every C library has an mtfsf that could, so one counts
 * only if the instructions before it spell out the bits. The running program checks for the rest.
 */
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/tracker.h"

enum { FPSCR_OE_OR_UE = 0x60, LONGEST_SEQUENCE = 16 };

/* Steps back one instruction, unless control may come from elsewhere. */
static bool step_back(const CodeGraph *graph, uint32_t *address, uint32_t end)
{
    bool can = end - *address < 4 * LONGEST_SEQUENCE && graph_has(graph, *address, MARK_FALLS_IN) &&
               graph_decode(graph, *address - 4).family != PPC_FAMILY_BRANCH;
    *address -= 4;
    return can;
}

/* The last instruction before `address` that writes the register, or 0. */
static uint32_t find_writer(const CodeGraph *graph, uint32_t address, PpcRegister target)
{
    for (uint32_t end = address; step_back(graph, &address, end);) {
        if (registers_have(ppc_effects(graph_decode(graph, address)).writes, target)) {
            return address;
        }
    }
    return 0;
}

/* The bits that li or ori has put in the low word of what the lfd at that address loads. */
static uint32_t find_stored_bits(const CodeGraph *graph, uint32_t address)
{
    PpcInstruction load = graph_decode(graph, address);
    for (uint32_t end = address; step_back(graph, &address, end);) {
        PpcInstruction store = graph_decode(graph, address);
        if ((store.opcode == PPC_STW || store.opcode == PPC_STD) && store.a == load.a &&
            store.immediate + store.access_size == load.immediate + load.access_size) {
            PpcInstruction source =
                graph_decode(graph, find_writer(graph, address, PPC_R(store.d)));
            bool is_plain = source.opcode == PPC_ORI || (source.opcode == PPC_ADDI && !source.a);
            return is_plain ? (uint32_t)source.immediate : 0;
        }
    }
    return 0;
}

bool surely_enables_scaling(const CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                            const Tracker *tracker)
{
    if (instruction.opcode != PPC_MTFSF || !ppc_enables_float_exceptions(instruction)) {
        return ppc_enables_float_exceptions(instruction);
    }
    uint32_t source = find_writer(graph, address, PPC_F(instruction.b));
    PpcInstruction load = graph_decode(graph, source);
    if (load.opcode != PPC_LFD) {
        return false;
    }
    bool is_in_image = tracker->kinds[load.a] == TRACKED_CONSTANT &&
                       find_writer(graph, address, PPC_R(load.a)) < source;
    uint32_t place = tracker->values[load.a] + (uint32_t)load.immediate + 4;
    return (find_stored_bits(graph, source) | (is_in_image ? image_word(graph->image, place) : 0)) &
           FPSCR_OE_OR_UE;
}
