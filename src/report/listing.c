/* Annotated disassembly: a line for each word, with labels, callees and the cases of switches. */
#include "ppc/instruction.h"
#include "report/report.h"

enum { COMMENT_COLUMN = 56, WORDS_AROUND_DATA = 16 };

static void start_comment(Text *text, size_t line_start)
{
    do {
        text_append_char(text, ' ');
    } while (text->length - line_start < COMMENT_COLUMN);
    text_append(text, "; ");
}

static void append_place(Text *text, const Program *program, uint32_t address)
{
    const Function *function = program_function_at(program, address);
    if (function) {
        text_append(text, function->name);
    } else {
        text_append(text, "loc_");
        text_append_hex(text, address, 8);
    }
}

static void list_heading(Text *text, const Function *function)
{
    text_append_char(text, '\n');
    size_t line_start = text->length;
    text_format(text, "%s:", function->name);
    start_comment(text, line_start);
    text_format(text, "%s, %u bytes%s%s", authority_name(function->authority), function->size,
                function->is_funclet ? ", funclet" : "",
                function->never_returns ? ", never returns" : "");
    text_append(text, function->is_stub ? ", jump stub" : "");
    if (function->description) {
        text_append(text, ", ");
        text_append_printable(text, function->description);
    }
    text_append_char(text, '\n');
}

static void list_cases(Text *text, const Program *program, const JumpTable *table)
{
    for (uint32_t i = 0; i < table->targets.count; i++) {
        start_comment(text, text->length);
        text_format(text, "case %u: ", i);
        append_place(text, program, table->targets.items[i]);
        text_append_char(text, '\n');
    }
}

static void annotate_use(Text *text, size_t line_start, const References *references,
                         const Use *use)
{
    start_comment(text, line_start);
    text_append(text, "0x");
    text_append_hex(text, use->target, 8);
    text_append(text, use->is_indexed ? " + index " : " ");
    size_t length = text->length;
    describe_use(text, references, use);
    if (text->length == length) {
        text->data[--text->length] = '\0';
    }
}

static void annotate(Text *text, size_t line_start, const References *references,
                     PpcInstruction instruction, uint32_t address)
{
    const Program *program = references->program;
    const Use *use = ARRAY_FIND(&references->uses, address);
    if (use) {
        annotate_use(text, line_start, references, use);
    } else if (instruction.opcode == PPC_B || instruction.opcode == PPC_BC) {
        const Function *callee =
            program_function_at(program, ppc_branch_target(instruction, address));
        if (callee) {
            start_comment(text, line_start);
            if (callee->is_stub) {
                describe_function(text, program_destination(program, callee));
                text_append(text, ", through ");
            }
            describe_function(text, callee);
        }
    } else if (instruction.opcode == PPC_BCCTR) {
        const ComputedBranch *branch = ARRAY_FIND(&program->computed_branches, address);
        if (branch) {
            start_comment(text, line_start);
            text_append(text, computed_branch_name(branch->kind));
        }
    }
}

static size_t start_line(Text *text, uint32_t address, uint32_t word)
{
    size_t line_start = text->length;
    text_append(text, "  ");
    text_append_hex(text, address, 8);
    text_append(text, "  ");
    text_append_hex(text, word, 8);
    text_append(text, "  ");
    return line_start;
}

static void list_instruction(Text *text, const References *references, uint32_t address)
{
    const Program *program = references->program;
    PpcInstruction instruction = ppc_decode(image_word(program->image, address));
    size_t line_start = start_line(text, address, instruction.word);
    ppc_disassemble(text, instruction, address);
    annotate(text, line_start, references, instruction, address);
    text_append_char(text, '\n');
    const JumpTable *table =
        instruction.family == PPC_FAMILY_BRANCH ? program_jump_table_at(program, address) : NULL;
    if (table) {
        list_cases(text, program, table);
    }
}

/* Gives a heading to `only`, or to every function if that is null. */
static void list_code(Text *text, const References *references, Block block, const Function *only)
{
    const Program *program = references->program;
    for (uint32_t address = block.start; address != block.end; address += 4) {
        const Function *function = program_function_at(program, address);
        if (function && (only ? function == only : !function->is_label)) {
            list_heading(text, function);
        } else if (function || ARRAY_FIND(&references->survey->references, address)) {
            append_place(text, program, address);
            text_append(text, ":\n");
        }
        if (function && function->kind == FUNCTION_IMPORT) {
            text_format(text, "  %08X  supplied by the host\n", address);
            address += MINIMUM(MAXIMUM(function->size & ~3U, 4), block.end - address) - 4;
        } else {
            list_instruction(text, references, address);
        }
    }
}

/* Unknown words are decoded too, since they may be code that analysis missed. */
static void list_words(Text *text, const References *references, uint32_t address, uint32_t size,
                       bool may_be_code)
{
    const Program *program = references->program;
    for (uint32_t offset = 0; size - offset >= 4; offset += 4) {
        PpcInstruction instruction = ppc_decode(image_word(program->image, address + offset));
        size_t line_start = start_line(text, address + offset, instruction.word);
        text_append(text, ".long");
        const Use *pointer = ARRAY_FIND(&references->uses, address + offset);
        uint32_t next = ARRAY_LOWER_BOUND(&references->strings, address + offset);
        const GuestString *string =
            next < references->strings.count ? &references->strings.items[next] : NULL;
        if (string && string->address - (address + offset) < 4) {
            start_comment(text, line_start);
            describe_address(text, references, string->address);
        } else if (pointer) {
            annotate_use(text, line_start, references, pointer);
        } else if (may_be_code && instruction.opcode != PPC_INVALID) {
            start_comment(text, line_start);
            ppc_disassemble(text, instruction, address + offset);
        }
        text_append_char(text, '\n');
    }
}

static void list_region_heading(Text *text, const Region *region)
{
    text_format(text, "\n; 0x%08X: %s, %u bytes\n", region->address,
                report_region_name(region->kind), region->size);
}

void report_region_listing(Text *text, const References *references, const Region *region)
{
    if (region->kind == REGION_CODE) {
        list_code(text, references,
                  (Block){.start = region->address, .end = region->address + (region->size & ~3U)},
                  NULL);
    } else if (region->kind != REGION_PADDING) {
        list_region_heading(text, region);
        list_words(text, references, region->address, region->size, region->kind == REGION_UNKNOWN);
    }
}

static void list_function(Text *text, const References *references, const Function *function)
{
    if (function->blocks.count == 0) {
        list_code(text, references,
                  (Block){.start = function->address, .end = function->address + 4}, function);
    }
    ARRAY_FOR_EACH(block, &function->blocks) {
        if (block != function->blocks.items && block[-1].end != block->start) {
            text_append(text, "  ...\n");
        }
        list_code(text, references, *block, function);
    }
}

void report_address_listing(Text *text, const References *references, uint32_t address)
{
    const Program *program = references->program;
    const Region *region = survey_region_at(references->survey, address);
    const Function *function = program_function_at(program, address);
    if (!function && region && region->function != NO_FUNCTION) {
        function = &program->functions.items[region->function];
    }
    if (function) {
        list_function(text, references, function);
        return;
    }
    uint32_t start = address & ~3U;
    uint32_t end = program->image->base + program->image->size;
    if (region) {
        list_region_heading(text, region);
        end = region->address + region->size;
    } else {
        text_format(text, "\n; 0x%08X: outside the executable sections\n", address);
    }
    list_words(text, references, start, MINIMUM(end - start, 4 * WORDS_AROUND_DATA),
               region && region->kind == REGION_UNKNOWN);
}
