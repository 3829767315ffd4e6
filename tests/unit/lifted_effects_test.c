/* Analysis trusts the table and never sees the IR, so the two must agree for every row. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/builder.h"
#include "lift/lifter.h"
#include "ppc/table.h"

enum { WORDS_FOR_EACH_ROW = 200 };

typedef struct {
    bool is_translated;
    PpcEffects effects;
    uint32_t flags; /* The PpcFlag bits that the operations show */
} Observation;

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 32;
}

/* Some words are sparse or dense, so that operands are often 0, equal or at their limit. */
static PpcInstruction random_instruction(PpcOpcode opcode, uint64_t *seed)
{
    const PpcRow *row = &ppc_rows[opcode];
    for (;;) {
        uint32_t bits = next_random(seed);
        uint32_t shape = next_random(seed) % 4;
        for (int i = 0; i < 2 && shape < 2; i++) {
            bits = shape ? bits | next_random(seed) : bits & next_random(seed);
        }
        PpcInstruction instruction = ppc_decode(row->match | (bits & ~ppc_row_mask(row)));
        if (instruction.opcode == opcode &&
            (instruction.flags & PPC_CALLS_HOST) == (row->flags & PPC_CALLS_HOST)) {
            return instruction;
        }
    }
}

static void observe_operation(Observation *seen, const IrOperation *operation)
{
    if (operation->opcode == IR_GET) {
        registers_add(&seen->effects.reads, operation->variable);
    } else if (operation->opcode == IR_SET) {
        registers_add(&seen->effects.writes, operation->variable);
    } else if (operation->opcode == IR_LOAD || operation->opcode == IR_STORE) {
        seen->flags |= operation->opcode == IR_LOAD ? PPC_LOADS : PPC_STORES;
    } else if (operation->opcode == IR_HELPER) {
        const IrHelper *helper = operation->helper;
        if (helper->flags & HELPER_TAKES_BASE) {
            seen->flags |= helper->flags & HELPER_WRITES_STATE ? PPC_STORES : PPC_LOADS;
        }
        seen->flags |= (helper->mode == FLOAT_MODE_SCALAR ? PPC_SCALAR_MODE : 0) |
                       (helper->mode == FLOAT_MODE_VECTOR ? PPC_VECTOR_MODE : 0) |
                       (helper->flags & HELPER_SETS_FLOAT_MODE ? PPC_SETS_FLOAT_MODE : 0);
    }
}

static Observation observe(PpcInstruction instruction, bool tracks_float_status)
{
    Arena arena = {0};
    IrFunction function = {.arena = &arena};
    ARRAY_PUSH(&arena, &function.operations, (IrOperation){0});
    IrBuilder builder = {.function = &function};
    ir_begin_block(&builder);
    Config config = config_for_executable("guest.xex");
    Lifter lifter = {&builder, &config, .tracks_float_status = tracks_float_status};
    Observation seen = {.is_translated = instruction.family == PPC_FAMILY_TRAP
                                             ? lift_trap_condition(&lifter, instruction) != 0
                                             : lift_plain(&lifter, instruction)};
    ARRAY_FOR_EACH(operation, &function.operations) {
        observe_operation(&seen, operation);
    }
    arena_free(&arena);
    return seen;
}

static const char *disagreement(PpcInstruction instruction, Observation seen)
{
    PpcEffects effects = ppc_effects(instruction);
    const uint32_t access = PPC_LOADS | PPC_STORES;
    return !seen.is_translated                                     ? "has no semantics"
           : !registers_equal(seen.effects.reads, effects.reads)   ? "reads other registers"
           : !registers_equal(seen.effects.writes, effects.writes) ? "writes other registers"
           : ppc_general_writes(instruction) != general_registers(effects.writes)
               ? "has other general writes"
           : (seen.flags ^ instruction.flags) & access ? "uses memory otherwise"
           : seen.flags & ~instruction.flags           ? "needs a float mode flag"
                                                       : NULL;
}

static void every_row_is_lifted_with_the_effects_it_declares(void **state)
{
    (void)state;
    uint64_t seed = 1;
    Text report = {0};
    for (int opcode = PPC_INVALID + 1; opcode < PPC_OPCODE_COUNT; opcode++) {
        const PpcRow *row = &ppc_rows[opcode];
        bool is_control_flow = row->family == PPC_FAMILY_BRANCH || row->flags & PPC_CALLS_HOST;
        for (int i = 0; i < WORDS_FOR_EACH_ROW && !is_control_flow; i++) {
            PpcInstruction instruction = random_instruction(opcode, &seed);
            const char *problem = disagreement(instruction, observe(instruction, i % 2));
            if (problem) {
                ppc_disassemble(&report, instruction, 0);
                text_format(&report, " %s\n", problem);
                break;
            }
        }
    }
    assert_string_equal(text_string(&report), "");
    text_free(&report);
}

static void assert_names(RegisterSet set, const char *expected)
{
    Text names = {0};
    PPC_FOR_EACH_REGISTER(member, set) {
        text_format(&names, names.length ? " %s" : "%s", ppc_register_name(member));
    }
    assert_string_equal(text_string(&names), expected);
    text_free(&names);
}

static void control_flow_has_the_effects_of_the_architecture_manual(void **state)
{
    (void)state;
    static const struct {
        uint32_t word;
        const char *reads, *writes;
    } cases[] = {
        {0x48000008, "", ""},              /* b */
        {0x48000009, "", "lr"},            /* bl */
        {0x419A0008, "cr6_eq", ""},        /* beq cr6 */
        {0x42000008, "ctr", "ctr"},        /* bdnz */
        {0x40180008, "cr6_lt ctr", "ctr"}, /* bdnzf 4*cr6+lt */
        {0x4E800021, "lr", "lr"},          /* blrl */
        {0x4E400020, "lr ctr", "ctr"},     /* bdzlr */
        {0x4C820421, "cr0_eq ctr", "lr"},  /* bnectrl */
        {0x7C7F42A6, "", "r3"},            /* mfspr r3,287 */
        {0x7C602324, "r3 r4", ""},         /* slbmte r3,r4 */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        PpcEffects effects = ppc_effects(ppc_decode(cases[i].word));
        assert_names(effects.reads, cases[i].reads);
        assert_names(effects.writes, cases[i].writes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_lifted_with_the_effects_it_declares),
        cmocka_unit_test(control_flow_has_the_effects_of_the_architecture_manual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
