#include "analysis/views/survey.h"

#include "analysis/patterns/shapes.h"

typedef struct {
    Arena *arena;
    Survey *survey;
    Neighbours *neighbours;
} Surveyor;

const char *authority_name(Authority authority)
{
    static const char *const names[AUTHORITY_COUNT] = {
        "gap_fill", "pointer", "discovered", "vtable", "symbol",
        "helper",   "pdata",   "config",     "import",
    };
    return names[authority];
}

const char *table_shape_name(TableShape shape)
{
    static const char *const names[] = {
        "absolute", "relative", "byte",   "shifted_byte",
        "halfword", "computed", "labels", "configured",
    };
    return names[shape];
}

const char *computed_branch_name(ComputedBranchKind kind)
{
    static const char *const names[] = {"switch", "tail_call", "unexplained"};
    return names[kind];
}

static void add_call(Surveyor *surveyor, const Function *caller, const Function *callee)
{
    const Program *program = surveyor->survey->program;
    const Function *functions = program->functions.items;
    uint32_t from = (uint32_t)(caller - functions);
    while (callee->is_stub) {
        ARRAY_PUSH(surveyor->arena, &surveyor->neighbours[callee - functions].callers, from);
        callee = program_function_at(program, callee->forwards_to);
    }
    ARRAY_PUSH(surveyor->arena, &surveyor->neighbours[callee - functions].callers, from);
    ARRAY_PUSH(surveyor->arena, &surveyor->neighbours[from].callees,
               (uint32_t)(callee - functions));
}

static void add_reference(Surveyor *surveyor, const Function *function, Reference reference)
{
    const Program *program = surveyor->survey->program;
    const Function *callee = program_function_at(program, reference.target);
    if (reference.kind == REFERENCE_CALL && !callee) {
        return;
    }
    if (callee &&
        (reference.kind == REFERENCE_CALL || !ARRAY_FIND(&function->blocks, reference.target))) {
        add_call(surveyor, function, callee);
        reference.kind = reference.kind == REFERENCE_BRANCH ? REFERENCE_TAIL_CALL : reference.kind;
    }
    ARRAY_PUSH(surveyor->arena, &surveyor->survey->references, reference);
}

static void add_block_references(Surveyor *surveyor, const Function *function, Block block)
{
    const Program *program = surveyor->survey->program;
    for (uint32_t address = block.start; address < block.end; address += 4) {
        PpcInstruction instruction = ppc_decode(image_word(program->image, address));
        if (is_direct_branch(instruction)) {
            add_reference(surveyor, function,
                          (Reference){ppc_branch_target(instruction, address), address,
                                      instruction.link ? REFERENCE_CALL : REFERENCE_BRANCH});
        }
    }
    const JumpTable *table = program_jump_table_at(program, block.end - 4);
    for (uint32_t i = 0; table && i < table->targets.count; i++) {
        add_reference(surveyor, function,
                      (Reference){table->targets.items[i], table->address, REFERENCE_CASE});
    }
}

static int compare_references(const void *left, const void *right)
{
    const Reference *first = left, *second = right;
    if (first->target != second->target) {
        return array_compare_keys(left, right);
    }
    return first->source != second->source ? array_compare_keys(&first->source, &second->source)
                                           : (int)first->kind - (int)second->kind;
}

static void find_references(Surveyor *surveyor)
{
    Survey *survey = surveyor->survey;
    ARRAY_FOR_EACH(function, &survey->program->functions) {
        ARRAY_FOR_EACH(block, &function->blocks) {
            add_block_references(surveyor, function, *block);
        }
        if (function->is_stub) {
            add_call(surveyor, function,
                     program_function_at(survey->program, function->forwards_to));
        }
    }
    for (uint32_t i = 0; i < survey->program->functions.count; i++) {
        array_sort_unique(&surveyor->neighbours[i].callers);
        array_sort_unique(&surveyor->neighbours[i].callees);
    }
    ARRAY_SORT(&survey->references, compare_references);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(reference, &survey->references) {
        const Reference *last = kept ? &survey->references.items[kept - 1] : NULL;
        if (!last || last->target != reference->target || last->source != reference->source) {
            survey->references.items[kept++] = *reference;
        }
    }
    survey->references.count = kept;
}

static void append_region(Surveyor *surveyor, Region region)
{
    Survey *survey = surveyor->survey;
    Region *last = survey->regions.count ? &ARRAY_LAST(&survey->regions) : NULL;
    if (last && last->kind == region.kind && last->function == region.function &&
        last->address + last->size == region.address) {
        last->size += region.size;
    } else {
        ARRAY_PUSH(surveyor->arena, &survey->regions, region);
    }
}

/* For each word of a section, 1 + the index of the function that it is shown as part of. */
static uint32_t *find_owners(Arena *scratch, const Program *program, const ImageSection *section)
{
    uint32_t *owners = ARENA_NEW(scratch, uint32_t, section->size / 4 + 1);
    for (uint32_t index = 0; index < program->functions.count; index++) {
        const Function *function = &program->functions.items[index];
        Block thunk = {.start = function->address, .end = function->address + function->size};
        const Block *blocks = function->import ? &thunk : function->blocks.items;
        for (uint32_t i = 0; i < (function->import ? 1 : function->blocks.count); i++) {
            for (uint32_t address = blocks[i].start;
                 address < blocks[i].end && address - section->address < section->size;
                 address += 4) {
                uint32_t *owner = &owners[(address - section->address) / 4];
                *owner = !*owner || (function->address <= address && !function->is_label)
                             ? index + 1
                             : *owner;
            }
        }
    }
    return owners;
}

static void classify_section(Surveyor *surveyor, const ImageSection *section)
{
    const Program *program = surveyor->survey->program;
    Arena scratch = {0};
    const uint32_t *owners = find_owners(&scratch, program, section);
    uint32_t next_data = ARRAY_LOWER_BOUND(&program->data_ranges, section->address);
    for (uint32_t offset = 0; offset < section->size;) {
        uint32_t address = section->address + offset;
        Region region = {address, MINIMUM(4 - address % 4, section->size - offset), REGION_UNKNOWN,
                         NO_FUNCTION};
        const DataRange *data =
            next_data < program->data_ranges.count ? &program->data_ranges.items[next_data] : NULL;
        uint32_t word = image_word(program->image, address);
        if (data && data->address < address + region.size) {
            region.kind = REGION_DATA;
            region.size = MAXIMUM(data->address + data->size, address + 1) - address;
            next_data++;
        } else if (owners[offset / 4]) {
            region.kind = REGION_CODE;
            region.function = owners[offset / 4] - 1;
        } else if (word == 0 || word == WORD_NOP || region.size < 4) {
            region.kind = REGION_PADDING;
        }
        append_region(surveyor, region);
        offset += region.size;
    }
    arena_free(&scratch);
}

const Survey *survey_program(Arena *arena, const Program *program)
{
    Surveyor surveyor = {arena, ARENA_NEW(arena, Survey, 1),
                         ARENA_NEW(arena, Neighbours, program->functions.count)};
    *surveyor.survey = (Survey){.program = program, .neighbours = surveyor.neighbours};
    find_references(&surveyor);
    ARRAY_FOR_EACH(section, &program->image->sections) {
        if (section->executable) {
            classify_section(&surveyor, section);
        }
    }
    return surveyor.survey;
}

const Region *survey_region_at(const Survey *survey, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&survey->regions, address + 1);
    const Region *region = after ? &survey->regions.items[after - 1] : NULL;
    return region && address - region->address < region->size ? region : NULL;
}
