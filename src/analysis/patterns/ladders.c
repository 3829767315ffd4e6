/* The routines that save and restore runs of registers, recognised by content. Each is a rung per
 * register and a tail that ends in blr, and can be entered at any rung. */
#include "analysis/phases.h"

typedef enum {
    RUNGS_ACCESS, /* One load or store; the offset grows by `step` */
    RUNGS_VMX,    /* li r11,offset and an indexed access */
    RUNGS_VMX128,
} RungForm;

typedef struct {
    const char *prefix, *suffix; /* Of the names, around the register number */
    RungForm form;
    uint32_t first, last; /* Registers */
    uint32_t access;      /* Without register and offset */
    uint32_t step;
    int32_t last_offset;
    uint32_t tail[4];  /* Before the blr */
    bool tail_is_rung; /* It handles register 31 */
} Ladder;

/* clang-format off */
static const Ladder ladders[] = {
    {"__savegprlr_", "",   RUNGS_ACCESS, 14, 31,  0xF8010000, 8,  -16, {0x9181FFF8}, false},
    {"__restgprlr_", "",   RUNGS_ACCESS, 14, 31,  0xE8010000, 8,  -16, {0x8181FFF8, 0x7D8803A6}, false},
    {"__savefpr_",   "",   RUNGS_ACCESS, 14, 31,  0xD80C0000, 8,  -8,  {0}, false},
    {"__restfpr_",   "",   RUNGS_ACCESS, 14, 31,  0xC80C0000, 8,  -8,  {0}, false},
    {"__savevmx_",   "",   RUNGS_VMX,    14, 31,  0x7C0B61CE, 16, -16, {0}, false},
    {"__restvmx_",   "",   RUNGS_VMX,    14, 31,  0x7C0B60CE, 16, -16, {0}, false},
    {"__savevmx_",   "",   RUNGS_VMX128, 64, 127, 0x100B61C3, 16, -16, {0}, false},
    {"__restvmx_",   "",   RUNGS_VMX128, 64, 127, 0x100B60C3, 16, -16, {0}, false},
    /* GCC's have r11 as their base, as have the float ladders of some titles. */
    {"__savefpr_",   "",   RUNGS_ACCESS, 14, 31,  0xD80B0000, 8,  -8,  {0}, false},
    {"__restfpr_",   "",   RUNGS_ACCESS, 14, 31,  0xC80B0000, 8,  -8,  {0}, false},
    {"__savegpr_",   "",   RUNGS_ACCESS, 14, 31,  0x900B0000, 4,  -4,  {0}, false},
    {"__restgpr_",   "",   RUNGS_ACCESS, 14, 31,  0x800B0000, 4,  -4,  {0}, false},
    {"__restgpr_",   "_x", RUNGS_ACCESS, 14, 30,  0x800B0000, 4,  -8,  {0x800B0004, 0x83EBFFFC, 0x7C0803A6, 0x7D615B78}, true},
    {"__restfpr_",   "_x", RUNGS_ACCESS, 14, 30,  0xC80B0000, 8,  -16, {0x800B0004, 0xCBEBFFF8, 0x7C0803A6, 0x7D615B78}, true},
};
/* clang-format on */

/* Fewer rungs than this are as likely to be the end of an ordinary function. */
enum { FEWEST_RUNGS = 3, WORD_LI_R11 = 0x39600000 };

static uint32_t rung_size(const Ladder *ladder)
{
    return ladder->form == RUNGS_ACCESS ? 4 : 8;
}

static bool is_rung(const Image *image, const Ladder *ladder, uint32_t address, uint32_t number)
{
    uint32_t offset = (ladder->last_offset - ladder->step * (ladder->last - number)) & 0xFFFF;
    uint32_t access = ladder->access | number % 32 << 21 | number / 32 << 2;
    if (ladder->form == RUNGS_ACCESS) {
        return image_word(image, address) == (access | offset);
    }
    return image_word(image, address) == (WORD_LI_R11 | offset) &&
           image_word(image, address + 4) == access;
}

/* Where the tail starts, or 0 if it is not this ladder's. */
static uint32_t match_tail(const Image *image, const Ladder *ladder, uint32_t return_address)
{
    uint32_t address = return_address;
    for (size_t i = COUNT_OF(ladder->tail); i-- > 0;) {
        if (ladder->tail[i]) {
            address -= 4;
            if (image_word(image, address) != ladder->tail[i]) {
                return 0;
            }
        }
    }
    return address;
}

/* A function may end in the same words as a ladder, but something runs into those. */
static bool stands_alone(const CodeGraph *graph, uint32_t start)
{
    const Extent *extent = graph_extent_at(graph, start);
    if (extent) {
        return extent->address == start;
    }
    PpcInstruction before = graph_decode(graph, start - 4);
    return before.opcode == PPC_INVALID || before.word == WORD_NOP ||
           (before.family == PPC_FAMILY_BRANCH && !before.link &&
            !ppc_branch_is_conditional(before));
}

static void register_rung(CodeGraph *graph, const Ladder *ladder, uint32_t address, uint32_t number)
{
    Function *function = &graph_add_entry(graph, address, EVIDENCE_LADDER, 0)->function;
    function->kind = FUNCTION_LADDER;
    function->name = arena_format(graph->arena, "%s%u%s", ladder->prefix, number, ladder->suffix);
    if (function->authority != AUTHORITY_CONFIG) {
        function->authority = AUTHORITY_HELPER;
        function->evidence = (Evidence){EVIDENCE_LADDER, 0};
    }
}

static void match_ladder(CodeGraph *graph, const Ladder *ladder, uint32_t return_address)
{
    uint32_t tail = match_tail(graph->image, ladder, return_address);
    uint32_t start = tail, number = ladder->last + 1, size = rung_size(ladder);
    while (tail && number > ladder->first && graph_is_code(graph, start - size) &&
           is_rung(graph->image, ladder, start - size, number - 1)) {
        start -= size;
        number--;
    }
    bool is_complete = number == ladder->first;
    if (ladder->last + 1 - number < FEWEST_RUNGS) {
        return;
    }
    /* One record may span several ladders, so a complete one is told by its neighbours alone. */
    if (!stands_alone(graph, start) &&
        !(is_complete && image_word(graph->image, start - 4) == WORD_BLR)) {
        return;
    }
    for (uint32_t word = start; word <= return_address; word += 4) {
        if (!graph_is_code(graph, word) || graph_has(graph, word, MARK_THUNK)) {
            return;
        }
    }
    for (uint32_t rung = start; rung < tail + ladder->tail_is_rung; rung += size) {
        register_rung(graph, ladder, rung, number++);
    }
    for (uint32_t word = start; word <= return_address; word += 4) {
        graph_mark(graph, word, is_complete ? MARK_HELPER | MARK_MILLICODE : MARK_HELPER);
    }
}

void register_ladders(CodeGraph *graph)
{
    ARRAY_FOR_EACH(section, &graph->code_sections) {
        const uint8_t *words = image_bytes(graph->image, section->address, 4);
        for (uint32_t offset = 0; offset < section->end - section->address; offset += 4) {
            if (load_big32(words + offset) != WORD_BLR) {
                continue;
            }
            for (size_t i = 0; i < COUNT_OF(ladders); i++) {
                match_ladder(graph, &ladders[i], section->address + offset);
            }
        }
    }
}
