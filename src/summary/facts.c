/* What one function does by itself, read off the instruction table. */
#include "summary/register_sets.h"
#include "summary/solver.h"

static void note_float_use(Summary *summary, PpcInstruction instruction)
{
    if (instruction.flags & (PPC_SCALAR_MODE | PPC_VECTOR_MODE)) {
        bool is_vector = instruction.flags & PPC_VECTOR_MODE;
        summary->reach |= is_vector ? REACHES_VECTOR_MODE : REACHES_SCALAR_MODE;
        if (summary->first_mode == FLOAT_MODE_ANY) {
            summary->first_mode = is_vector ? FLOAT_MODE_VECTOR : FLOAT_MODE_SCALAR;
        }
    }
    if (instruction.flags & PPC_SETS_FLOAT_MODE) {
        summary->reach |= REACHES_MODE_SETTING | REACHES_SCALAR_MODE;
    }
    if (ppc_reads_float_status(instruction)) {
        summary->reads_float_status = true;
        summary->reach |= REACHES_SCALAR_MODE;
    }
}

static void add_effects(LocalFacts *facts, NodeEffects *steps, PpcEffects effects, StepRole role)
{
    if (role == STEP_SPILL) {
        registers_grow(&facts->spills, registers_without(effects.reads, STACK_POINTER));
        effects.reads = STACK_POINTER;
    }
    RegisterSet sticky =
        registers_common(STICKY_BITS, registers_common(effects.reads, effects.writes));
    RegisterSet reads = registers_without(effects.reads, sticky);
    RegisterSet writes = registers_without(effects.writes, sticky);
    registers_grow(&steps->reads, registers_without(reads, steps->writes));
    registers_grow(&facts->reads_restored, registers_common(reads, steps->restores));
    registers_grow(&steps->writes, writes);
    steps->restores = role == STEP_RESTORE ? registers_union(steps->restores, writes)
                                           : registers_without(steps->restores, writes);
}

void facts_gather(Solver *solver, Worker *worker, uint32_t index)
{
    const Program *program = solver->summaries->program;
    Summary *summary = &solver->summaries->items[index];
    LocalFacts *facts = &solver->facts[index];
    const Body *body = &summary->body;
    if (!facts->nodes) {
        facts->nodes = ARENA_NEW(&worker->temporary, NodeEffects, body->nodes.count);
    }
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        const Node *node = &body->nodes.items[body->postorder.items[position]];
        NodeEffects steps = {0};
        for (uint32_t i = 0; i < node->step_count; i++) {
            Step step = body->steps.items[node->first_step + i];
            const DecodedStep *decoded = step_decode(worker->decoder, program, step);
            add_effects(facts, &steps, decoded->effects, step.role);
            if (node->reaches_return) {
                registers_grow(&facts->writes, decoded->effects.writes);
            }
            note_float_use(summary, decoded->instruction);
        }
        PpcEffects leaving = {.reads = registers_of(node_target_register(program, node)),
                              .writes = node->links ? LINK_REGISTER : NO_REGISTERS};
        if (body->handler && node == body->nodes.items) {
            registers_add(&leaving.reads, PPC_R(1)); /* Handlers know a frame by it. */
        }
        if (node->checks_return_address) {
            registers_add(&leaving.reads, PPC_LR);
        }
        if (node->checks_frame) {
            registers_grow(&leaving.reads, STACK_AND_LINK);
            registers_grow(&facts->reads_restored, STACK_AND_LINK);
        }
        add_effects(facts, &steps, leaving, STEP_PLAIN);
        if (node->knows_return_address || node->checks_return_address) {
            registers_add(&facts->reads_restored, PPC_LR);
        }
        facts->nodes[body->postorder.items[position]] = steps;
    }
}
