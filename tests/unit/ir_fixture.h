/* A function that a test builds from IR, in a program that has one other function to call. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "interprocedural/summarize.h"
#include "ir/builder.h"
#include "ppc/convention.h"

enum { IMAGE_BASE = 0x2000000, READ_ONLY_WORD = 0x01020304, CALLEE = 1 };

typedef struct {
    Arena arena;
    Config config;
    Image image;
    Program program;
    PassSelection passes;
    Summary items[2 + TARGETS_COUNT];
    Summaries summaries;
    IrFunction function;
    IrBuilder ir;
    uint32_t block; /* The one being built */
} Fixture;

static inline int set_up(void **state)
{
    static const uint8_t memory[16] = {1, 2, 3, 4};
    Fixture *f = *state = test_calloc(1, sizeof *f);
    f->config = config_for_executable("guest.xex");
    f->image = (Image){.base = IMAGE_BASE, .size = sizeof memory, .memory = memory};
    ARRAY_PUSH(&f->arena, &f->image.sections,
               (ImageSection){IMAGE_BASE, sizeof memory, .name = ".rdata"});
    f->program = (Program){.image = &f->image, .config = &f->config};
    ARRAY_PUSH(&f->arena, &f->program.functions, (Function){0x1000, .name = "caller"});
    ARRAY_PUSH(&f->arena, &f->program.functions, (Function){0x2000, .name = "callee"});
    f->summaries = (Summaries){&f->program, &f->passes, .items = f->items};
    f->items[0].reach = REACHES_ANYTHING;
    f->items[0].signature.result = f->items[CALLEE].signature.result = PPC_NO_REGISTER;
    f->items[CALLEE].effects.surviving = ALL_REGISTERS;
    f->items[CALLEE].body = body_of_call(&f->arena, 0, 0x2000);
    return 0;
}

static inline int tear_down(void **state)
{
    arena_free(&((Fixture *)*state)->arena);
    test_free(*state);
    return 0;
}

#define IR_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static const BasicBlock JUMPS = {.exit = EXIT_JUMP}, BRANCHES = {.exit = EXIT_BRANCH},
                        RETURNS = {.exit = EXIT_RETURN},
                        CALLS = {.site = SITE_DIRECT, .target = CALLEE, .links = true};

/* Starts the first block. Each leads to the next, and a branch first to the one after that. */
static inline IrBuilder *start_blocks(Fixture *f, const BasicBlock *blocks, uint32_t count)
{
    Body *body = ARENA_NEW(&f->arena, Body, 1);
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < count; index++) {
        ARRAY_PUSH(&f->arena, &body->blocks, blocks[index]);
        if (blocks[index].exit == EXIT_BRANCH) {
            ARRAY_PUSH(&f->arena, &edges, (Edge){index, index + 2});
        }
        if (blocks[index].exit <= EXIT_BRANCH) {
            ARRAY_PUSH(&f->arena, &edges, (Edge){index, index + 1});
        }
    }
    body_set_flow(body, &edges, &f->arena, &f->arena);
    body->first_mode = FLOAT_MODE_SCALAR;
    f->function =
        (IrFunction){&f->arena, &f->summaries, f->program.functions.items, f->items, .body = body};
    ir_start(&f->ir, &f->function);
    ir_begin_block(&f->ir);
    return &f->ir;
}

#define START(fixture, ...)                                  \
    start_blocks(fixture, (const BasicBlock[]){__VA_ARGS__}, \
                 COUNT_OF(((const BasicBlock[]){__VA_ARGS__})))

/* Adds the block's call, if it has one, and goes on to the next block. */
static inline void end_block(Fixture *f, IrValue exit_value)
{
    const BasicBlock *block = &f->function.body->blocks.items[f->block];
    if (block->site != SITE_NONE) {
        ir_call(&f->ir, f->block, ir_branch_target(&f->ir, block), 0, 0);
    }
    ir_end_block(&f->ir, f->block++, exit_value);
    ir_begin_block(&f->ir);
}

static inline IrValue word_of(IrBuilder *ir, PpcRegister member)
{
    return ir_convert(ir, IR_I32, ir_get(ir, member));
}

static inline IrValue address_at(IrBuilder *ir, PpcRegister base, int32_t offset)
{
    return ir_binary_constant(ir, IR_ADD, word_of(ir, base), (uint32_t)offset);
}

static inline void set_word(IrBuilder *ir, PpcRegister member, IrValue word)
{
    ir_set(ir, member, ir_convert(ir, IR_I64, word));
}

static inline void set_number(IrBuilder *ir, PpcRegister member, uint64_t number)
{
    ir_set(ir, member, ir_constant(ir, IR_I64, number));
}

static inline void add_to(IrBuilder *ir, PpcRegister target, PpcRegister source, int64_t number)
{
    ir_set(ir, target, ir_binary_constant(ir, IR_ADD, ir_get(ir, source), (uint64_t)number));
}

/* After checking that the IR is well formed. `name` is that of a helper, or null for any. */
static inline uint32_t count_of(const Fixture *f, IrOpcode opcode, const char *name)
{
    ir_check(&f->function, "the pass");
    uint32_t count = 0;
    ARRAY_FOR_EACH(operation, &f->function.operations) {
        count +=
            operation->opcode == opcode && (!name || strcmp(operation->helper->name, name) == 0);
    }
    return count;
}

/* The last such operation, which must exist. */
static inline const IrOperation *last_of(const Fixture *f, IrOpcode opcode)
{
    const IrOperation *found = NULL;
    ARRAY_FOR_EACH(operation, &f->function.operations) {
        found = operation->opcode == opcode ? operation : found;
    }
    assert_non_null(found);
    return found;
}
