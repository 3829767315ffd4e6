/* Turns the evidence in a program into a chain of sentences. */
#include <stdarg.h>

#include "analysis/views/survey.h"
#include "base/map.h"

enum { LONGEST_CHAIN = 24 };

typedef struct {
    Arena *arena;
    const Survey *survey;
    ReasonArray reasons;
} Chain;

PRINTF_LIKE(3) static void say(Chain *chain, uint32_t address, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Reason reason = {address, arena_format_list(chain->arena, format, arguments)};
    va_end(arguments);
    ARRAY_PUSH(chain->arena, &chain->reasons, reason);
}

static const Function *function_around(const Survey *survey, uint32_t address)
{
    const Region *region = survey_region_at(survey, address);
    return region && region->kind == REGION_CODE
               ? &survey->program->functions.items[region->function]
               : NULL;
}

static const char *section_name(const Image *image, uint32_t address)
{
    const ImageSection *section = image_section_at(image, address);
    return section ? section->name : "no section";
}

static const char *stated_reason(const Image *image, EvidenceKind kind)
{
    switch (kind) {
    case EVIDENCE_SYMBOL:
        return "a symbol names it";
    case EVIDENCE_EXPORT:
        return "the export table lists it";
    case EVIDENCE_ENTRY_POINT:
        return "it is the entry point";
    case EVIDENCE_LADDER:
        return "it is an entry of a routine that saves or restores registers";
    case EVIDENCE_PDATA:
        return image->format == IMAGE_ELF ? ".eh_frame lists it" : ".pdata lists it";
    case EVIDENCE_CONFIG:
        return "the configuration lists it";
    case EVIDENCE_IMPORT:
        return "the import table lists it as a thunk";
    default:
        return "it is well-formed code in a gap between functions, though nothing names it";
    }
}

static const char *function_reason(Chain *chain, Evidence evidence)
{
    const Image *image = chain->survey->program->image;
    uint32_t source = evidence.source;
    const Function *owner;
    switch (evidence.kind) {
    case EVIDENCE_DATA_POINTER:
        return arena_format(chain->arena, "the word at 0x%08X, in %s, holds its address", source,
                            section_name(image, source));
    case EVIDENCE_CODE_POINTER:
        return arena_format(chain->arena, "the instruction at 0x%08X builds its address", source);
    case EVIDENCE_TAIL_CALL:
        owner = function_around(chain->survey, source);
        return owner && owner->is_stub
                   ? arena_format(chain->arena, "the jump stub at 0x%08X leads to it",
                                  owner->address)
                   : arena_format(chain->arena, "the branch at 0x%08X is a tail call of it",
                                  source);
    case EVIDENCE_CALL:
        return arena_format(chain->arena, "the instruction at 0x%08X calls it", source);
    case EVIDENCE_EXCEPTION_TABLE:
        return arena_format(chain->arena, "the exception table entry at 0x%08X names it", source);
    case EVIDENCE_VTABLE:
        return arena_format(
            chain->arena, "the slot at 0x%08X of a vtable with type information holds its address",
            source);
    default:
        return stated_reason(image, evidence.kind);
    }
}

static void explain_function(Chain *chain, const Function *function)
{
    Map seen = {0};
    while (function && map_get(&seen, function->address) == MAP_ABSENT) {
        if (chain->reasons.count >= LONGEST_CHAIN) {
            say(chain, function->address, "the chain goes on from %s", function->name);
            return;
        }
        map_put(chain->arena, &seen, function->address, 1);
        say(chain, function->address, "%s is a function because %s", function->name,
            function_reason(chain, function->evidence));
        uint32_t source = function->evidence.source;
        function = source ? function_around(chain->survey, source) : NULL;
        if (function) {
            say(chain, source, "this instruction is part of %s", function->name);
        }
    }
    if (function) {
        say(chain, function->address,
            "the chain is a circle: gap fill found these functions, and nothing else names them");
    }
}

static void explain_code(Chain *chain, uint32_t address, const Function *function)
{
    const Survey *survey = chain->survey;
    uint32_t index = ARRAY_LOWER_BOUND(&survey->references, address);
    const Reference *reference =
        index < survey->references.count && survey->references.items[index].target == address
            ? &survey->references.items[index]
            : NULL;
    if (reference && reference->kind == REFERENCE_CASE) {
        const JumpTable *table = program_jump_table_at(survey->program, reference->source);
        say(chain, address, "this is a case label of %s: the %s jump table of 0x%08X leads here",
            function->name, table_shape_name(table->shape), table->address);
    } else if (reference) {
        say(chain, address, "this is a label of %s: the branch at 0x%08X leads here",
            function->name, reference->source);
    } else if (ARRAY_FIND(&function->resume_points, address)) {
        say(chain, address, "this is a label of %s, which goes on here after an exception",
            function->name);
    } else {
        say(chain, address, "this is code of %s: the instruction before it runs on to it",
            function->name);
    }
    explain_function(chain, function);
}

static void explain_data(Chain *chain, uint32_t address)
{
    const Program *program = chain->survey->program;
    uint32_t after = ARRAY_LOWER_BOUND(&program->data_ranges, address + 1);
    const DataRange *range = &program->data_ranges.items[after ? after - 1 : 0];
    switch (range->kind) {
    case DATA_JUMP_TABLE:
        say(chain, address, "this is data: the jump table of the branch at 0x%08X", range->source);
        break;
    case DATA_HANDLER_RECORD:
        say(chain, address, "this is data: the exception handler record of the function at 0x%08X",
            range->source);
        break;
    case DATA_READ:
        say(chain, address, "this is data: the instruction at 0x%08X loads from it", range->source);
        break;
    case DATA_CONFIGURED:
        say(chain, address, "this is data because the configuration says so");
        return;
    }
    explain_function(chain, function_around(chain->survey, range->source));
}

static void explain_unreached(Chain *chain, uint32_t address)
{
    const Program *program = chain->survey->program;
    uint32_t after = ARRAY_LOWER_BOUND(&program->functions, address + 1);
    const Function *function = after ? &program->functions.items[after - 1] : NULL;
    if (function && address - function->address < function->size) {
        say(chain, address, "this lies within %s, but none of its branches leads here",
            function->name);
        explain_function(chain, function);
    } else {
        say(chain, address,
            "this is unknown: nothing leads here, and no function could start here");
    }
}

ReasonArray survey_explain(Arena *arena, const Survey *survey, uint32_t address)
{
    Chain chain = {.arena = arena, .survey = survey};
    const Image *image = survey->program->image;
    const Function *function = program_function_at(survey->program, address);
    const Region *region = survey_region_at(survey, address);
    if (function && function->is_stub) {
        say(&chain, address, "this is a jump stub, which leads to %s",
            program_destination(survey->program, function)->name);
    }
    if (function && function->is_label) {
        say(&chain, address, "this label can also be called, as %s, because %s", function->name,
            function_reason(&chain, function->evidence));
        explain_code(&chain, address, function_around(survey, address));
    } else if (function) {
        explain_function(&chain, function);
    } else if (!image_section_at(image, address)) {
        say(&chain, address, "this is in no section of the image");
    } else if (!region) {
        say(&chain, address, "this is data: it is in %s, which is not executable",
            section_name(image, address));
    } else if (region->kind == REGION_CODE) {
        explain_code(&chain, address, function_around(survey, address));
    } else if (region->kind == REGION_DATA) {
        explain_data(&chain, address);
    } else if (region->kind == REGION_PADDING) {
        say(&chain, address, "this is padding: a zero or a nop that nothing leads to");
    } else {
        explain_unreached(&chain, address);
    }
    return chain.reasons;
}
