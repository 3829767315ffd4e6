/* Each pass of opt/, routines/ and lower/, on IR made by hand. */
#include "interprocedural/inline.h"
#include "ir_fixture.h"
#include "lower/context.h"
#include "opt/opt.h"
#include "routines/routines.h"

static const IrHelper unchecked_sum = {"unchecked_sum", IR_F64, .mode = FLOAT_MODE_SCALAR};
static const IrHelper scalar_sum = {"scalar_sum", IR_F64, .mode = FLOAT_MODE_SCALAR,
                                    .unchecked = &unchecked_sum};
static const IrHelper vector_sum = {"vector_sum", IR_VECTOR, .mode = FLOAT_MODE_VECTOR};

static void store_float(IrBuilder *ir, IrValue value)
{
    ir_store(ir, 8, word_of(ir, PPC_R(3)), ir_bitcast(ir, IR_I64, value));
}

static void dead_chains_go_across_blocks(void **state)
{
    Fixture *f = *state;
    f->items[0].signature.outputs = registers_of(PPC_R(3));
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    add_to(ir, PPC_R(9), PPC_R(4), 1);
    add_to(ir, PPC_R(10), PPC_R(5), 1);
    end_block(f, 0);
    add_to(ir, PPC_R(11), PPC_R(9), 2);
    add_to(ir, PPC_R(3), PPC_R(10), 2);
    end_block(f, 0);
    const Liveness *liveness = opt_remove_dead_code(&f->function);
    assert_true(registers_equal(liveness->live_in[0].registers, registers_of(PPC_R(5))));
    assert_int_equal(count_of(f, IR_SET, NULL), 2);
}

static void a_constant_branch_loses_its_other_side(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, BRANCHES, JUMPS, RETURNS);
    end_block(f, ir_constant(ir, IR_BOOL, true));
    ir_store(ir, 4, word_of(ir, PPC_R(3)), word_of(ir, PPC_R(4)));
    end_block(f, 0);
    end_block(f, 0);
    opt_fold_branches(&f->function);
    assert_int_equal(f->function.body->postorder.count, 2);
    assert_int_equal(graph_successors(&f->function.body->predecessors, 2).count, 1);
    assert_int_equal(count_of(f, IR_STORE, NULL), 0);
}

static void read_only_data_is_folded_only_on_request(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue load = ir_load(ir, 4, ir_constant(ir, IR_I32, IMAGE_BASE));
    end_block(f, 0);
    f->config.folds_constants = false;
    opt_fold_read_only_data(&f->function);
    assert_int_equal(count_of(f, IR_LOAD, NULL), 1);
    f->config.folds_constants = true;
    opt_fold_read_only_data(&f->function);
    assert_int_equal(ir_operation(&f->function, load)->constant, READ_ONLY_WORD);
}

static void left_and_right_stores_become_one(void **state)
{
    static const IrHelper left = {"xl_stvlx", .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};
    static const IrHelper right = {"xl_stvrx", .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue vector = ir_get(ir, PPC_V(1));
    for (int gap = 16; gap <= 32; gap += 16) {
        IR_HELP(ir, &left, address_at(ir, PPC_R(3), 4), vector);
        IR_HELP(ir, &right, address_at(ir, PPC_R(3), 4 + gap), vector);
    }
    end_block(f, 0);
    opt_merge_unaligned_accesses(&f->function);
    assert_int_equal(count_of(f, IR_STORE, NULL), 1);
    assert_int_equal(count_of(f, IR_HELPER, "xl_stvrx"), 1);
}

static void an_address_from_a_device_constant_goes_to_the_handler(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    set_number(ir, PPC_R(9), 0x7FC80000);
    end_block(f, 0);
    ir_load(ir, 4, address_at(ir, PPC_R(9), 8));
    ir_load(ir, 4, address_at(ir, PPC_R(4), 8));
    end_block(f, 0);
    opt_find_device_accesses(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "xl_device_load_32"), 1);
    assert_int_equal(f->function.device_accesses.items[0].target, 0x7FC80008);
}

static void a_function_with_a_handler_enters_and_leaves_its_record(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, BRANCHES, RETURNS, RETURNS);
    f->function.body->handler = &(const ImageUnwindRecord){0x1000, 64, .has_handler = true};
    end_block(f, ir_get(ir, PPC_CR(0, PPC_EQ)));
    end_block(f, 0);
    end_block(f, 0);
    opt_record_frames(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "XL_ENTER_FRAME"), 1);
    assert_int_equal(count_of(f, IR_HELPER, "XL_LEAVE_FRAME"), 2);
}

static void only_what_a_callee_reads_is_stored_for_it(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].effects.live_in = registers_range(PPC_R(3), PPC_R(4));
    f->items[CALLEE].signature =
        (Signature){true, registers_of(PPC_R(3)), 1U << 3, .result = PPC_NO_REGISTER};
    IrBuilder *ir = START(f, CALLS, RETURNS);
    for (int number = 3; number <= 5; number++) {
        set_number(ir, PPC_R(number), number);
    }
    end_block(f, 0);
    end_block(f, 0);
    plan_transfers(&f->function);
    lower_context_traffic(&f->function);
    assert_int_equal(count_of(f, IR_WRITE_CONTEXT, NULL), 1);
    assert_int_equal(last_of(f, IR_WRITE_CONTEXT)->variable, PPC_R(4));
    assert_int_equal(ir_operation(&f->function, last_of(f, IR_ARGUMENT)->operands[0])->type,
                     IR_I32);
}

static void one_store_serves_many_paths(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].effects.live_in = registers_of(PPC_R(4));
    const BasicBlock last = {.site = SITE_DIRECT, .target = CALLEE, .exit = EXIT_STOP};
    IrBuilder *ir = START(f, BRANCHES, last, BRANCHES, last, BRANCHES, last, BRANCHES, last, last);
    set_number(ir, PPC_R(4), 7);
    ARRAY_FOR_EACH(block, &f->function.body->blocks) {
        end_block(f, block->exit == EXIT_BRANCH ? ir_get(ir, PPC_CR(0, PPC_EQ)) : 0);
    }
    plan_transfers(&f->function);
    lower_context_traffic(&f->function);
    assert_int_equal(count_of(f, IR_WRITE_CONTEXT, NULL), 1);
}

static void a_path_without_the_call_borrows_no_place(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].effects.live_in = f->items[0].borrowed = registers_of(PPC_R(20));
    IrBuilder *ir = START(f, BRANCHES, CALLS, RETURNS);
    set_number(ir, PPC_R(20), 7);
    end_block(f, ir_get(ir, PPC_CR(0, PPC_EQ)));
    end_block(f, 0);
    end_block(f, 0);
    plan_transfers(&f->function);
    lower_context_traffic(&f->function);
    /* Block 1 sets aside and overwrites, and a new block on its way to the return puts back. */
    assert_int_equal(graph_successors(&f->function.body->flow, 1).items[0], 3);
    const int expected[] = {0, 2, 0, 1};
    for (uint32_t index = 0; index < COUNT_OF(expected); index++) {
        int uses = 0;
        for (IrValue value = f->function.blocks[index].first; value < f->function.blocks[index].end;
             value++) {
            const IrOperation *operation = ir_operation(&f->function, value);
            uses +=
                (operation->opcode == IR_READ_CONTEXT || operation->opcode == IR_WRITE_CONTEXT) &&
                operation->variable == PPC_R(20);
        }
        assert_int_equal(uses, expected[index]);
    }
}

static void a_register_is_a_word_where_nothing_needs_more(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    set_number(ir, PPC_R(9), UINT64_MAX);
    set_number(ir, PPC_R(10), UINT64_MAX);
    end_block(f, 0);
    ir_store(ir, 8, word_of(ir, PPC_R(9)), ir_get(ir, PPC_R(10)));
    end_block(f, 0);
    opt_narrow_types(&f->function);
    assert_int_equal(count_of(f, IR_SET, NULL), 2);
    ARRAY_FOR_EACH(operation, &f->function.operations) {
        if (operation->opcode == IR_SET) {
            assert_int_equal(operation->type, operation->variable == PPC_R(9) ? IR_I32 : IR_I64);
        }
    }
}

static void a_word_that_is_only_cast_is_loaded_as_a_float(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    ir_set(ir, PPC_F(1), ir_bitcast(ir, IR_F64, ir_load(ir, 8, word_of(ir, PPC_R(3)))));
    end_block(f, 0);
    opt_join_float_loads(&f->function);
    assert_int_equal(count_of(f, IR_BITCAST, NULL), 0);
    assert_int_equal(last_of(f, IR_LOAD)->type, IR_F64);
}

static void a_chain_is_tested_for_nan_once(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue value = ir_get(ir, PPC_F(1));
    for (int number = 2; number <= 4; number++) {
        value = IR_HELP(ir, &scalar_sum, value, ir_get(ir, PPC_F(number)));
    }
    store_float(ir, value);
    end_block(f, 0);
    opt_defer_nan_checks(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "unchecked_sum"), 3);
    assert_int_equal(count_of(f, IR_REPAIR_NAN, NULL), 1);
}

static void mix_scalars_and_vectors(Fixture *f)
{
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    f->items[0].signature.entry_mode = FLOAT_MODE_SCALAR;
    ir_set(ir, PPC_F(1), IR_HELP(ir, &scalar_sum, ir_get(ir, PPC_F(1))));
    ir_set(ir, PPC_V(1), IR_HELP(ir, &vector_sum, ir_get(ir, PPC_V(1))));
    end_block(f, 0);
    ir_set(ir, PPC_V(2), IR_HELP(ir, &vector_sum, ir_get(ir, PPC_V(2))));
    end_block(f, 0);
    opt_place_float_modes(&f->function);
}

static void the_mode_is_switched_only_where_it_is_wrong(void **state)
{
    mix_scalars_and_vectors(*state);
    assert_int_equal(count_of(*state, IR_SET_MODE, NULL), 1);
    assert_int_equal(last_of(*state, IR_SET_MODE)->constant, FLOAT_MODE_VECTOR);
}

static void operations_are_fenced_on_both_sides_of_a_switch(void **state)
{
    Fixture *f = *state;
    mix_scalars_and_vectors(f);
    opt_fence_float_operations(&f->function);
    assert_int_equal(count_of(f, IR_PIN, NULL), 3);
    assert_int_equal(count_of(f, IR_KEEP, NULL), 3);
}

static void load_neighbours(Fixture *f)
{
    IrBuilder *ir = START(f, RETURNS);
    ir_load(ir, 4, address_at(ir, PPC_R(3), 8));
    ir_load(ir, 4, address_at(ir, PPC_R(3), 20));
    end_block(f, 0);
    opt_share_addresses(&f->function);
}

static void neighbours_share_their_pointer(void **state)
{
    load_neighbours(*state);
    assert_int_equal(last_of(*state, IR_LOAD)->displacement, 20);
}

static void on_the_sdk_neighbours_share_their_pointer(void **state)
{
    Fixture *f = *state;
    f->config.runtime = RUNTIME_REXGLUE;
    load_neighbours(f);
    assert_int_equal(last_of(f, IR_LOAD)->displacement, 20);
    assert_int_equal(last_of(f, IR_LOAD)->addressing, ADDRESSING_POINTER);
}

static void on_the_sdk_only_a_new_stack_is_checked(void **state)
{
    Fixture *f = *state;
    f->config.runtime = RUNTIME_REXGLUE;
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    add_to(ir, PPC_R(1), PPC_R(1), -96);
    end_block(f, 0);
    add_to(ir, PPC_R(1), PPC_R(4), -96);
    end_block(f, 0);
    opt_check_new_stacks(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "XL_CHECK_STACK"), 1);
}

static void a_copy_takes_the_place_of_its_call(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    add_to(ir, PPC_R(3), PPC_R(3), 2);
    end_block(f, 0);
    IrFunction callee = f->function;
    f->block = 0;
    ir = START(f, CALLS, RETURNS);
    set_number(ir, PPC_R(3), 5);
    end_block(f, 0);
    ir_store(ir, 8, word_of(ir, PPC_R(4)), ir_get(ir, PPC_R(3)));
    end_block(f, 0);
    inline_splice(&f->function, (IrFunction *const[]){&callee, NULL});
    assert_int_equal(count_of(f, IR_CALL, NULL), 0);
    assert_int_equal(ir_operation(&f->function, last_of(f, IR_STORE)->operands[1])->constant, 7);
}

static void a_block_in_a_loop_is_taken_to_run_more_often(void **state)
{
    Fixture *f = *state;
    START(f, JUMPS, BRANCHES, JUMPS, RETURNS);
    Body *body = f->function.body;
    EdgeArray edges = body_edges(&f->arena, body);
    ARRAY_LAST(&edges).to = 1;
    body_set_flow(body, &edges, &f->arena, &f->arena);
    const uint32_t *frequencies = body_frequencies(&f->arena, body);
    assert_true(frequencies[2] > 4 * FREQUENCY_OF_ENTRY);
    assert_int_equal(frequencies[3], FREQUENCY_OF_ENTRY);
}

static void a_vector_access_gets_its_index_from_an_earlier_block(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    set_number(ir, PPC_R(9), 48);
    end_block(f, 0);
    ir_set(ir, PPC_V(1), ir_load(ir, 16, word_of(ir, PPC_R(9))));
    end_block(f, 0);
    opt_spread_constants(&f->function);
    assert_int_equal(count_of(f, IR_GET, NULL), 0);
    assert_int_equal(ir_operation(&f->function, last_of(f, IR_LOAD)->operands[0])->constant, 48);
}

static void only_a_single_that_feeds_arithmetic_may_be_quietened(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue widened[2];
    for (int index = 0; index < 2; index++) {
        IrValue single = ir_bitcast(ir, IR_F32, word_of(ir, PPC_R(4 + index)));
        widened[index] = ir_add_unary(ir, IR_WIDEN, IR_F64, single);
    }
    ir_set(ir, PPC_F(1), widened[0]);
    ir_set(ir, PPC_F(2), IR_HELP(ir, &scalar_sum, widened[1], widened[1]));
    end_block(f, 0);
    opt_find_quiet_widenings(&f->function);
    assert_false(ir_operation(&f->function, widened[0])->may_quieten);
    assert_true(ir_operation(&f->function, widened[1])->may_quieten);
}

static void only_independent_dot_products_are_paired(void **state)
{
    static const IrHelper dot = {"dot_product", IR_VECTOR, .mode = FLOAT_MODE_VECTOR,
                                 .dot_lanes = 3};
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue first = IR_HELP(ir, &dot, ir_get(ir, PPC_V(1)), ir_get(ir, PPC_V(2)));
    ir_set(ir, PPC_V(5), IR_HELP(ir, &dot, first, ir_get(ir, PPC_V(2))));
    ir_set(ir, PPC_V(6), IR_HELP(ir, &dot, ir_get(ir, PPC_V(3)), ir_get(ir, PPC_V(4))));
    ir_set(ir, PPC_V(7), IR_HELP(ir, &dot, first, first));
    end_block(f, 0);
    opt_simplify_vectors(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "xl_dot_products"), 1);
    assert_int_equal(count_of(f, IR_HELPER, "xl_squared_length"), 1);
    assert_int_equal(count_of(f, IR_HELPER, "dot_product"), 1);
}

static void arithmetic_waits_until_its_result_is_stored(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue first = IR_HELP(ir, &scalar_sum, ir_get(ir, PPC_F(1)), ir_get(ir, PPC_F(2)));
    IrValue second = IR_HELP(ir, &scalar_sum, ir_get(ir, PPC_F(3)), ir_get(ir, PPC_F(4)));
    store_float(ir, first);
    store_float(ir, second);
    end_block(f, 0);
    opt_schedule_floats(&f->function);
    uint32_t stores_before = 0;
    for (const IrOperation *at = f->function.operations.items; at < last_of(f, IR_HELPER); at++) {
        stores_before += at->opcode == IR_STORE;
    }
    assert_int_equal(stores_before, 1);
}

/* while (*r3++ != 0), with steps of `stride` */
static void scan_bytes(Fixture *f, int stride)
{
    IrBuilder *ir = START(f, JUMPS, BRANCHES, RETURNS, RETURNS);
    EdgeArray edges = body_edges(&f->arena, f->function.body);
    edges.items[1].to = 1;
    body_set_flow(f->function.body, &edges, &f->arena, &f->arena);
    end_block(f, 0);
    IrValue is_end = ir_binary_constant(ir, IR_EQUAL, ir_load(ir, 1, word_of(ir, PPC_R(3))), 0);
    add_to(ir, PPC_R(3), PPC_R(3), stride);
    end_block(f, ir_unary(ir, IR_NOT, is_end));
    end_block(f, 0);
}

static void the_host_scans_for_a_byte(void **state)
{
    Fixture *f = *state;
    scan_bytes(f, 1);
    routines_hand_to_host(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, "xl_skip_scanning"), 1);
}

static void a_scan_with_gaps_stays_a_rolled_loop(void **state)
{
    Fixture *f = *state;
    scan_bytes(f, 2);
    routines_hand_to_host(&f->function);
    opt_keep_loops_rolled(&f->function);
    assert_int_equal(count_of(f, IR_HELPER, NULL), 1);
    assert_int_equal(count_of(f, IR_HELPER, "XL_STAYS_ROLLED"), 1);
}

static void in_place_a_comparison_is_one_call(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue left = word_of(ir, PPC_R(3)), right = word_of(ir, PPC_R(4));
    ir_set(ir, PPC_CR(6, PPC_LT), ir_binary(ir, IR_LESS, left, right));
    ir_set(ir, PPC_CR(6, PPC_GT), ir_binary(ir, IR_LESS, right, left));
    ir_set(ir, PPC_CR(6, PPC_EQ), ir_binary(ir, IR_EQUAL, left, right));
    ir_set(ir, PPC_CR(6, 3), ir_get(ir, PPC_SO));
    end_block(f, 0);
    f->function.works_in_place = true;
    lower_shorten_work_in_place(&f->function);
    assert_int_equal(count_of(f, IR_SET, NULL), 0);
    assert_int_equal(count_of(f, IR_HELPER, "xl_compare_words"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IR_TEST(dead_chains_go_across_blocks),
        IR_TEST(a_copy_takes_the_place_of_its_call),
        IR_TEST(a_block_in_a_loop_is_taken_to_run_more_often),
        IR_TEST(a_constant_branch_loses_its_other_side),
        IR_TEST(read_only_data_is_folded_only_on_request),
        IR_TEST(left_and_right_stores_become_one),
        IR_TEST(an_address_from_a_device_constant_goes_to_the_handler),
        IR_TEST(a_function_with_a_handler_enters_and_leaves_its_record),
        IR_TEST(only_what_a_callee_reads_is_stored_for_it),
        IR_TEST(one_store_serves_many_paths),
        IR_TEST(a_path_without_the_call_borrows_no_place),
        IR_TEST(a_register_is_a_word_where_nothing_needs_more),
        IR_TEST(a_word_that_is_only_cast_is_loaded_as_a_float),
        IR_TEST(a_chain_is_tested_for_nan_once),
        IR_TEST(the_mode_is_switched_only_where_it_is_wrong),
        IR_TEST(operations_are_fenced_on_both_sides_of_a_switch),
        IR_TEST(neighbours_share_their_pointer),
        IR_TEST(on_the_sdk_neighbours_share_their_pointer),
        IR_TEST(on_the_sdk_only_a_new_stack_is_checked),
        IR_TEST(a_vector_access_gets_its_index_from_an_earlier_block),
        IR_TEST(only_a_single_that_feeds_arithmetic_may_be_quietened),
        IR_TEST(only_independent_dot_products_are_paired),
        IR_TEST(arithmetic_waits_until_its_result_is_stored),
        IR_TEST(the_host_scans_for_a_byte),
        IR_TEST(a_scan_with_gaps_stays_a_rolled_loop),
        IR_TEST(in_place_a_comparison_is_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
