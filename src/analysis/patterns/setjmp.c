/* Finds setjmp and longjmp by what they do: one puts the stack pointer, the return address and the
 * preserved registers in a buffer and returns 0; the other takes them back and returns its second
 * argument. Routines that save every register, or do both halves, switch contexts instead;
 * the same traits show which of those switch fibers. */
#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"
#include "analysis/phases.h"

#define PRESERVED_REGISTERS 0xFFFFC000U /* r14 to r31 */
#define SCRATCH_REGISTERS 0x000007C0U   /* r6 to r10, which a whole context includes */

enum { LONGEST_ROUTINE = 2048 };

typedef struct {
    uint32_t stored, loaded; /* General registers, to or from anywhere but the stack */
    bool has_frame_pointer;  /* In r31 */
    bool reads_link, sets_link, returns_zero, reads_second_argument, sets_stack;
    bool uses_second_buffer;
} Traits;

static void note_instruction(Traits *traits, PpcInstruction instruction)
{
    PpcEffects effects = ppc_effects(instruction);
    uint32_t reads = (uint32_t)effects.reads.words[0], writes = (uint32_t)effects.writes.words[0];
    bool is_in_frame = instruction.a == 1 || (instruction.a == 31 && traits->has_frame_pointer);
    if (writes & 1U << 31 && instruction.family != PPC_FAMILY_MEMORY) {
        traits->has_frame_pointer = reads == 1U << 1;
    }
    if (instruction.family == PPC_FAMILY_MEMORY && !is_in_frame) {
        bool is_multiple = instruction.opcode == PPC_STMW || instruction.opcode == PPC_LMW;
        uint32_t moved = is_multiple ? UINT32_MAX << instruction.d : 1U << instruction.d;
        *(instruction.flags & PPC_STORES ? &traits->stored : &traits->loaded) |= moved;
        traits->uses_second_buffer |= instruction.a == 4 && moved & PRESERVED_REGISTERS;
    }
    traits->reads_link |= reads_link(instruction);
    traits->sets_link |= !instruction.link && registers_have(effects.writes, PPC_LR);
    traits->returns_zero |= instruction.opcode == PPC_ADDI && instruction.d == 3 &&
                            instruction.a == 0 && instruction.immediate == 0;
    traits->reads_second_argument |= instruction.family != PPC_FAMILY_MEMORY && reads & 1U << 4;
    bool loads_stack =
        instruction.family == PPC_FAMILY_MEMORY && instruction.d == 1 && instruction.a != 1;
    bool copies_stack = instruction.opcode == PPC_OR && instruction.d == instruction.b &&
                        traits->loaded & ~PRESERVED_REGISTERS & 1U << instruction.d;
    traits->sets_stack |= writes & 1U << 1 && (loads_stack || copies_stack);
}

/* A quick test that rules out nearly every function. */
static bool moves_stack_pointer(const Image *image, const Function *function)
{
    enum { OPCODE_LWZ = 32, OPCODE_STWU = 37, OPCODE_LD = 58, OPCODE_STD = 62 };
    ARRAY_FOR_EACH(block, &function->blocks) {
        for (uint32_t address = block->start; address < block->end; address += 4) {
            uint32_t word = image_word(image, address), opcode = word >> 26;
            if ((word >> 21 & 31) == 1 && (word >> 16 & 31) != 1 &&
                ((opcode >= OPCODE_LWZ && opcode <= OPCODE_STWU) || opcode == OPCODE_LD ||
                 opcode == OPCODE_STD)) {
                return true;
            }
        }
    }
    return false;
}

/* None for a function that cannot be such a routine. */
static Traits traits_of(const CodeGraph *graph, const Function *function)
{
    Traits traits = {0};
    if (function->kind != FUNCTION_ORDINARY ||
        ARRAY_LAST(&function->blocks).end - function->blocks.items[0].start > LONGEST_ROUTINE ||
        !moves_stack_pointer(graph->image, function)) {
        return traits;
    }
    ARRAY_FOR_EACH(block, &function->blocks) {
        for (uint32_t address = block->start; address < block->end; address += 4) {
            note_instruction(&traits, graph_decode(graph, address));
        }
    }
    return traits;
}

static FunctionKind classify(const CodeGraph *graph, const Function *function)
{
    Traits traits = traits_of(graph, function);
    bool saves = (traits.stored & PRESERVED_REGISTERS) == PRESERVED_REGISTERS;
    bool restores = (traits.loaded & PRESERVED_REGISTERS) == PRESERVED_REGISTERS;
    if (saves && !restores && traits.stored & 1U << 1 && traits.reads_link && traits.returns_zero &&
        (traits.stored & SCRATCH_REGISTERS) != SCRATCH_REGISTERS) {
        return FUNCTION_SETJMP;
    }
    if (restores && !saves && traits.sets_stack && traits.sets_link &&
        traits.reads_second_argument && !traits.uses_second_buffer &&
        (traits.loaded & SCRATCH_REGISTERS) != SCRATCH_REGISTERS) {
        return FUNCTION_LONGJMP;
    }
    return FUNCTION_ORDINARY;
}

static void set_kind(CodeGraph *graph, uint32_t address, FunctionKind kind)
{
    Entry *entry = graph_entry_at(graph, graph_destination(graph, address));
    if (entry && entry->function.kind != FUNCTION_IMPORT) {
        entry->function.kind = kind;
        entry->function.never_returns = kind == FUNCTION_LONGJMP;
    }
}

static bool branches_to(const CodeGraph *graph, const Function *function, uint32_t target)
{
    ARRAY_FOR_EACH(block, &function->blocks) {
        for (uint32_t address = block->start; address < block->end; address += 4) {
            PpcInstruction instruction = graph_decode(graph, address);
            if (is_direct_branch(instruction) &&
                graph_destination(graph, ppc_branch_target(instruction, address)) == target) {
                return true;
            }
        }
    }
    return false;
}

/* 0 if the image does not import it. */
static uint32_t find_stack_setter(const CodeGraph *graph)
{
    ARRAY_FOR_EACH(import, &graph->image->imports) {
        if (import->name && strcmp(import->name, "KeSetCurrentStackPointers") == 0) {
            return import->thunk_address;
        }
    }
    return 0;
}

/* The ReXGlue SDK's routines replace the whole fiber interface. */
static bool leaves_fibers_to_sdk(const Config *config)
{
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (config->runtime == RUNTIME_REXGLUE && strcmp(shim->name, "SwitchToFiber") == 0) {
            return true;
        }
    }
    return false;
}

void find_fiber_switches(CodeGraph *graph)
{
    if (leaves_fibers_to_sdk(graph->config)) {
        return;
    }
    uint32_t setter = find_stack_setter(graph);
    ARRAY_FOR_EACH(entry, &graph->entries) {
        Function *function = &entry->function;
        if (function->kind == FUNCTION_IMPORT) {
            function->switches_fibers = function->address == setter;
        } else if (entry->state == ENTRY_DISCOVERED && function->kind == FUNCTION_ORDINARY &&
                   !function->forwards_to) {
            Traits traits = traits_of(graph, function);
            function->switches_fibers = (traits.stored & 1U << 1 && traits.sets_stack &&
                                         traits.reads_link && traits.sets_link) ||
                                        (setter && branches_to(graph, function, setter));
        }
    }
}

void find_setjmp(CodeGraph *graph)
{
    const Config *config = graph->config;
    Uint32Array setjmps = {0}, longjmps = {0};
    ARRAY_FOR_EACH(entry, &graph->entries) {
        FunctionKind kind = entry->state == ENTRY_DISCOVERED && !entry->is_inner
                                ? classify(graph, &entry->function)
                                : FUNCTION_ORDINARY;
        if (kind == FUNCTION_SETJMP && !config->setjmp_address) {
            ARRAY_PUSH(&graph->scratch, &setjmps, entry->function.address);
        } else if (kind == FUNCTION_LONGJMP && !config->longjmp_address) {
            ARRAY_PUSH(&graph->scratch, &longjmps, entry->function.address);
        }
    }
    /* Half of the pair is more likely to be something else. */
    if ((setjmps.count || config->setjmp_address) && (longjmps.count || config->longjmp_address)) {
        ARRAY_FOR_EACH(address, &setjmps) {
            set_kind(graph, *address, FUNCTION_SETJMP);
        }
        ARRAY_FOR_EACH(address, &longjmps) {
            set_kind(graph, *address, FUNCTION_LONGJMP);
        }
    }
    set_kind(graph, config->setjmp_address, FUNCTION_SETJMP);
    set_kind(graph, config->longjmp_address, FUNCTION_LONGJMP);
}

uint32_t program_setjmp_hook(const Program *program, const Function *function)
{
    PpcInstruction high = ppc_decode(image_word(program->image, function->address));
    PpcInstruction load = ppc_decode(image_word(program->image, function->address + 4));
    PpcInstruction test = ppc_decode(image_word(program->image, function->address + 8));
    bool matches = high.opcode == PPC_ADDIS && high.a == 0 && load.opcode == PPC_LWZ &&
                   load.a == high.d && (test.opcode == PPC_CMPI || test.opcode == PPC_CMPLI) &&
                   test.a == load.d;
    return matches ? ((uint32_t)high.immediate << 16) + (uint32_t)load.immediate : 0;
}

uint32_t program_setjmp_size(const Program *program, const Function *function)
{
    int32_t size = 0;
    ARRAY_FOR_EACH(block, &function->blocks) {
        for (uint32_t address = block->start; address < block->end; address += 4) {
            PpcInstruction store = ppc_decode(image_word(program->image, address));
            if ((store.flags & (PPC_STORES | PPC_INDEXED)) == PPC_STORES && store.a == 3) {
                int32_t length = store.opcode == PPC_STMW ? 4 * (32 - store.d) : store.access_size;
                size = MAXIMUM(size, store.immediate + length);
            }
        }
    }
    return (uint32_t)size;
}
