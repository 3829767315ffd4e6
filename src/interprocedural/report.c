/* Tells the user which functions could not be optimised, and why. */
#include "interprocedural/summarize.h"

void report_literal_functions(Text *text, const Summaries *summaries)
{
    static const char *const reasons[] = {
        [LITERAL_BY_REQUEST] = "--passes asks for that",
        [LITERAL_WALKS_STACK] = "it looks through the stack",
        [LITERAL_LEAKS_STACK_POINTER] = "it hands out its stack pointer",
        [LITERAL_POINTS_AT_SAVE] = "it takes the address of a saved register",
        [LITERAL_LOSES_STACK_POINTER] = "its stack pointer cannot be followed to the return",
        [LITERAL_OBSERVED_BY_CALLEE] = "the code that it calls can reach into its frame",
        [LITERAL_COLLECTOR] = "the program has a garbage collector that scans stacks",
    };
    const Program *program = summaries->program;
    uint64_t total = 0, literal = 0;
    uint32_t count = 0;
    ARRAY_FOR_EACH(function, &program->functions) {
        const Summary *summary = &summaries->items[function - program->functions.items];
        uint32_t size = 0;
        ARRAY_FOR_EACH(block, &function->blocks) {
            size += (block->end - block->start) / 4;
        }
        total += size;
        if (summary->literal_reason && size && function->kind == FUNCTION_ORDINARY &&
            !acts_as_import(function)) {
            text_format(text, "0x%08X %s: %s", function->address, function->name,
                        reasons[summary->literal_reason]);
            text_format(text, summary->literal_address ? ", at 0x%08X\n" : "\n",
                        summary->literal_address);
            literal += size;
            count++;
        }
    }
    text_format(text, "%u of %u functions are literal, with %.2f%% of the instructions\n", count,
                program->functions.count, total ? 100.0 * (double)literal / (double)total : 0);
}
