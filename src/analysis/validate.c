/* Reports whatever would make the translated program stop or go wrong, once for each address. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"
#include "analysis/phases.h"

enum { BRANCH_RANGE = 1 << 26 };

static bool is_xenonrecomp(const CodeGraph *graph)
{
    ConfigDialect dialect = graph->config->dialect;
    return dialect == DIALECT_XENONRECOMP || dialect == DIALECT_NONE;
}

static void suggest_function(const CodeGraph *graph, const char *condition, uint32_t address)
{
    if (is_xenonrecomp(graph)) {
        diagnose_hint(graph->diagnostics, "%s, add to [main]: functions = [{ address = 0x%08X }]",
                      condition, address);
    } else {
        diagnose_hint(graph->diagnostics, "%s, add to [functions]: 0x%08X = {}", condition,
                      address);
    }
}

static void suggest_table(const CodeGraph *graph, uint32_t address)
{
    diagnose_hint(graph->diagnostics,
                  "if it is a switch, list its targets: "
                  "switch_tables = [{ address = 0x%08X, labels = [] }]",
                  address);
}

static void check_target(const CodeGraph *graph, uint32_t address, uint32_t target,
                         const char *what)
{
    Location location = graph_location(graph, address);
    const Entry *entry = graph_entry_at(graph, target);
    bool is_rung = entry && (entry->function.kind != FUNCTION_ORDINARY || entry->configured ||
                             entry->function.authority == AUTHORITY_HELPER);
    if (graph->image->format == IMAGE_ELF && target % BRANCH_RANGE == 0 &&
        !graph_is_code(graph, target)) {
        /* What GNU ld leaves of a call to a weak symbol that nothing defines */
        diagnose_warning(graph->diagnostics, location,
                         "this %s is of a null address; the program will stop if it gets there",
                         what);
    } else if (!graph_is_code(graph, target)) {
        diagnose_error(graph->diagnostics, location,
                       "this %s leads to 0x%08X, which is not in an executable section", what,
                       target);
    } else if (graph_has(graph, target, MARK_DATA)) {
        diagnose_error(graph->diagnostics, location, "this %s leads to 0x%08X, which is data", what,
                       target);
    } else if (graph_has(graph, target, MARK_MILLICODE) && !is_rung) {
        diagnose_error(graph->diagnostics, location,
                       "this %s enters a save or restore routine at 0x%08X, between its entries",
                       what, target);
        suggest_function(graph, "if that is meant", target);
    } else if (graph_has(graph, target, MARK_THUNK) && !is_rung) {
        diagnose_error(graph->diagnostics, location,
                       "this %s leads to 0x%08X, in the middle of an import thunk", what, target);
    }
}

static void check_dispatch(const CodeGraph *graph, const Dispatch *dispatch)
{
    const ConfigAnalysis *limits = &graph->config->analysis;
    uint32_t address = dispatch->table.address;
    Location location = graph_location(graph, address);
    if (dispatch->is_truncated) {
        diagnose_error(graph->diagnostics, location, "this jump table has more than %u entries",
                       limits->max_jump_table_entries);
        diagnose_hint(graph->diagnostics, "raise the limit: analysis.max_jump_table_entries = %u",
                      MAXIMUM(2 * limits->max_jump_table_entries, 65536U));
    } else if (dispatch->is_too_far) {
        diagnose_warning(graph->diagnostics, location,
                         "this jump table has no guard, and is taken to end at an entry that "
                         "leads more than %u bytes on",
                         limits->max_jump_extension);
        diagnose_hint(graph->diagnostics, "to read on, set: analysis.max_jump_extension = %u",
                      MAXIMUM(2 * limits->max_jump_extension, 65536U));
    } else if (dispatch->kind == COMPUTED_UNEXPLAINED && !graph_tables_are_full(graph) &&
               graph_decode(graph, address).opcode == PPC_BCCTR) {
        diagnose_warning(
            graph->diagnostics, location,
            "this bctr is neither a known switch nor a tail call; it can reach any function and "
            "the code around it, and the program will stop if it leads elsewhere");
        suggest_table(graph, address);
    }
}

static bool is_linux_program(const Image *image)
{
    ARRAY_FOR_EACH(section, &image->sections) {
        if (strcmp(section->name, ".note.ABI-tag") == 0) {
            return true;
        }
    }
    return false;
}

/* The GNU C library aborts with a zero, and has transactions for processors that offer them. */
static bool is_meant_to_fault(const Image *image, uint32_t word)
{
    const uint32_t opcodes = 0xFC0007FF, begin = 0x7C00051D, end = 0x7C00055D, undo = 0x7C00071D;
    uint32_t opcode = word & opcodes;
    return (word == 0 || opcode == begin || opcode == end || opcode == undo) &&
           is_linux_program(image);
}

static void check_invalid_word(const CodeGraph *graph, uint32_t address, uint32_t word)
{
    Location location = graph_location(graph, address);
    if (is_meant_to_fault(graph->image, word)) {
        diagnose_warning(
            graph->diagnostics, location,
            "0x%08X is not a Xenon instruction; the program will stop if it gets there", word);
        return;
    }
    diagnose_error(graph->diagnostics, location,
                   "0x%08X is not a Xenon instruction, and the program can reach it", word);
    diagnose_hint(graph->diagnostics, "--force makes the program stop if it gets there");
}

static void check_word(const CodeGraph *graph, uint32_t address, bool is_last)
{
    uint32_t word = image_word(graph->image, address);
    /* Only calls can be wrong in the middle of a block. */
    if (!is_last && !(word & 1 && (word >> 26 | 2) == 18)) {
        return;
    }
    PpcInstruction instruction = ppc_decode(word);
    if (instruction.opcode == PPC_INVALID) {
        check_invalid_word(graph, address, word);
        return;
    }
    uint32_t target = ppc_branch_target(instruction, address);
    if (is_direct_branch(instruction) &&
        (instruction.link || !is_past_function(graph, address, target))) {
        check_target(graph, address, target, instruction.link ? "call" : "branch");
    }
    const Dispatch *dispatch = is_last ? graph_dispatch_at(graph, address) : NULL;
    if (dispatch) {
        check_dispatch(graph, dispatch);
    }
    if (is_last && runs_on(instruction) && !may_not_come_back(instruction) &&
        !graph_has(graph, address, MARK_DEAD_END) && !instruction.link &&
        !graph_has(graph, address + 4, MARK_FALLS_IN)) {
        diagnose_error(graph->diagnostics, graph_location(graph, address), "the code runs on %s",
                       graph_is_code(graph, address + 4) ? "into data"
                                                         : "past the end of its section");
    }
}

static void check_size(const CodeGraph *graph, const Function *function)
{
    const ConfigAnalysis *limits = &graph->config->analysis;
    Location location = graph_location(graph, function->address);
    if (function->blocks.count > limits->max_blocks_per_function) {
        diagnose_error(graph->diagnostics, location, "this function has %u blocks, more than %u",
                       function->blocks.count, limits->max_blocks_per_function);
        diagnose_hint(graph->diagnostics, "raise the limit: analysis.max_blocks_per_function = %u",
                      function->blocks.count);
    }
    if (function->size > limits->large_function_threshold) {
        diagnose_warning(graph->diagnostics, location,
                         "this function is %u bytes long and will be slow to compile",
                         function->size);
        diagnose_hint(graph->diagnostics,
                      "to accept it, set: analysis.large_function_threshold = %u", function->size);
    }
}

static void check_configured_tables(const CodeGraph *graph)
{
    ARRAY_FOR_EACH(table, &graph->config->switch_tables) {
        uint32_t branch = configured_table_branch(graph->image, table);
        if (!program_jump_table_at(graph->program, branch)) {
            diagnose_error(graph->diagnostics, table->location,
                           "no function has a bctr at or shortly after 0x%08X", table->address);
            diagnose_hint(graph->diagnostics,
                          "remove the entry: analysis finds most tables itself");
        } else if (configured_table_for(graph, branch) != table) {
            diagnose_error(graph->diagnostics, table->location,
                           "another switch table is also for the bctr at 0x%08X", branch);
        }
    }
}

/* Reached through the function table, setjmp sets no buffer that longjmp could use. */
static void check_setjmp_stub(const CodeGraph *graph, const Function *function)
{
    uint32_t target = stub_destination(graph->image, function->address);
    if (function->is_stub || target == function->address || !function->blocks.count) {
        return;
    }
    const Function *routine = program_function_at(graph->program, target);
    const Block *block = ARRAY_FIND(&function->blocks, function->address);
    for (uint32_t address = block->start;
         routine && routine->kind == FUNCTION_SETJMP && address < block->end; address += 4) {
        bool is_listed = ARRAY_FIND(&graph->config->analysis.indirect_calls, address);
        if (is_listed || graph_has(graph, address, MARK_HOOKED)) {
            diagnose_error(graph->diagnostics, graph_location(graph, address),
                           "this %s could divert a jump stub of setjmp, which works only if it "
                           "is called directly",
                           is_listed ? "entry of indirect_calls" : "hook");
            diagnose_hint(graph->diagnostics,
                          "remove it; a hook may run before 0x%08X if it neither returns nor jumps",
                          function->address);
        }
    }
}

void validate_program(CodeGraph *graph)
{
    graph->visit++;
    ARRAY_FOR_EACH(function, &graph->program->functions) {
        check_size(graph, function);
        check_setjmp_stub(graph, function);
        ARRAY_FOR_EACH(block, &function->blocks) {
            for (uint32_t address = block->start; address < block->end; address += 4) {
                if (graph_visit(graph, address)) {
                    check_word(graph, address, address + 4 == block->end);
                }
            }
        }
    }
    check_configured_tables(graph);
}
