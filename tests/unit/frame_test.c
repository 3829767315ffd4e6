/* The frame analysis and the passes that use it, on IR made by hand. */
#include "frame/exposure.h"
#include "ir_fixture.h"

enum { FRAME_SIZE = 96, SAVE = FRAME_SIZE - 16 };

/* Saves r31 and LR, opens a frame and changes r31. */
static IrBuilder *start_with_prologue(Fixture *f)
{
    IrBuilder *ir = START(f, CALLS, RETURNS);
    ir_store(ir, 4, address_at(ir, PPC_R(1), -8), word_of(ir, PPC_LR));
    ir_store(ir, 8, address_at(ir, PPC_R(1), -16), ir_get(ir, PPC_R(31)));
    ir_store(ir, 4, address_at(ir, PPC_R(1), -FRAME_SIZE), word_of(ir, PPC_R(1)));
    add_to(ir, PPC_R(1), PPC_R(1), -FRAME_SIZE);
    set_number(ir, PPC_R(31), 7);
    return ir;
}

static const Frame *call_and_return(Fixture *f)
{
    IrBuilder *ir = &f->ir;
    end_block(f, 0);
    add_to(ir, PPC_R(1), PPC_R(1), FRAME_SIZE);
    set_word(ir, PPC_LR, ir_load(ir, 4, address_at(ir, PPC_R(1), -8)));
    ir_set(ir, PPC_R(31), ir_load(ir, 8, address_at(ir, PPC_R(1), -16)));
    end_block(f, 0);
    return frame_analyze(&f->function);
}

static Exposure exposure_at_call(Fixture *f)
{
    const Frame *frame = call_and_return(f);
    Exposure exposure = exposure_of_frame(frame);
    exposure_add_block(&exposure, &f->summaries, f->items, frame, f->function.body->blocks.items,
                       frame->blocks);
    return exposure;
}

static void a_restored_register_is_preserved(void **state)
{
    start_with_prologue(*state);
    const Frame *frame = call_and_return(*state);
    assert_true(registers_have(frame->preserved, PPC_R(31)));
    assert_true(place_is(frame->blocks[0].stack, PLACE_STACK, -FRAME_SIZE));
    assert_true(place_is_entry_of(frame->blocks[1].link, PPC_LR));
}

static void a_store_into_part_of_a_slot_ends_its_save(void **state)
{
    IrBuilder *ir = start_with_prologue(*state);
    ir_store(ir, 1, address_at(ir, PPC_R(1), SAVE + 3), word_of(ir, PPC_R(4)));
    assert_false(registers_have(call_and_return(*state)->preserved, PPC_R(31)));
}

static void saves_become_variables_unless_they_are_seen(void **state)
{
    Fixture *f = *state;
    f->items[0].stored_saves = LINK_REGISTER;
    start_with_prologue(f);
    call_and_return(f);
    frame_promote_saves(&f->function);
    assert_int_equal(count_of(f, IR_STORE, NULL), 2); /* LR and the back chain */
    assert_int_equal(count_of(f, IR_LOAD, NULL), 1);
}

static void a_callee_that_reads_a_slot_keeps_only_that_in_memory(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].stack.reads = (Span){SAVE, SAVE + 8};
    start_with_prologue(f);
    Exposure exposure = exposure_at_call(f);
    assert_true(registers_equal(exposure.stored, registers_of(PPC_R(31))));
    assert_true(registers_empty(exposure.untrusted));
    assert_int_equal(exposure.reason, LITERAL_OBSERVED_BY_CALLEE);
}

static void what_a_callee_writes_past_the_frame_is_passed_up(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].stack.writes = (Span){FRAME_SIZE + 16, FRAME_SIZE + 20};
    start_with_prologue(f);
    Exposure exposure = exposure_at_call(f);
    assert_true(registers_have(exposure.untrusted, PPC_R(31))); /* It may be the top of the frame */
    assert_int_equal(exposure.access.writes.start, 16);
    assert_int_equal(exposure.access.writes.end, 20);
}

static void a_stack_pointer_that_a_callee_reads_exposes_every_frame(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].effects.live_in = registers_of(PPC_R(9));
    add_to(start_with_prologue(f), PPC_R(9), PPC_R(1), 0);
    assert_true(exposure_at_call(f).access.writes_all);
}

static void the_end_of_a_local_may_be_the_address_of_a_save(void **state)
{
    Fixture *f = *state;
    f->items[CALLEE].effects.live_in = ARGUMENT_REGISTERS;
    IrBuilder *ir = start_with_prologue(f);
    add_to(ir, PPC_R(3), PPC_R(1), SAVE - 32);
    add_to(ir, PPC_R(4), PPC_R(1), SAVE);
    assert_true(registers_have(exposure_at_call(f).untrusted, PPC_R(31)));
}

static void a_return_through_a_slot_that_others_write_is_tested(void **state)
{
    Fixture *f = *state;
    f->items[0].untrusted_saves = LINK_REGISTER;
    start_with_prologue(f);
    call_and_return(f);
    frame_lower_returns(&f->function);
    assert_int_equal(f->function.body->blocks.items[1].site, SITE_COMPUTED_RETURN);
    assert_int_equal(count_of(f, IR_CALL, NULL), 2);
}

static void a_tail_call_with_another_link_gets_a_block_to_return_from(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(
        f,
        (BasicBlock){.site = SITE_DIRECT, .target = CALLEE, .exit = EXIT_RETURN, .is_tail = true});
    ir_set(ir, PPC_LR, ir_get(ir, PPC_R(5)));
    end_block(f, 0);
    frame_lower_returns(&f->function);
    const Body *body = f->function.body;
    assert_int_equal(body->postorder.count, 2);
    assert_false(body->blocks.items[0].is_tail);
    assert_int_equal(body->blocks.items[1].site, SITE_COMPUTED_RETURN);
}

static void pass_a_word_through_the_frame(Fixture *f, bool leaks)
{
    IrBuilder *ir = START(f, JUMPS, RETURNS);
    ir_store(ir, 4, address_at(ir, PPC_R(1), -16), word_of(ir, PPC_R(4)));
    if (leaks) {
        ir_store(ir, 4, word_of(ir, PPC_R(5)), address_at(ir, PPC_R(1), -16));
    }
    end_block(f, 0);
    ir_store(ir, 4, word_of(ir, PPC_R(6)), ir_load(ir, 4, address_at(ir, PPC_R(1), -16)));
    end_block(f, 0);
    frame_promote_locals(&f->function);
}

static void a_private_local_becomes_a_variable(void **state)
{
    pass_a_word_through_the_frame(*state, false);
    assert_int_equal(count_of(*state, IR_STORE, NULL), 1);
}

static void a_local_whose_address_gets_out_stays_in_memory(void **state)
{
    pass_a_word_through_the_frame(*state, true);
    assert_int_equal(count_of(*state, IR_STORE, NULL), 3);
    assert_false(last_of(*state, IR_LOAD)->is_optional);
}

static void a_local_outlasts_a_call_unless_the_callee_may_reach_it(void **state)
{
    Fixture *f = *state;
    for (int reaches = 0; reaches < 2; reaches++) {
        f->block = 0;
        f->items[CALLEE].stack.reaches_locals = reaches;
        IrBuilder *ir = START(f, CALLS, RETURNS);
        add_to(ir, PPC_R(1), PPC_R(1), -FRAME_SIZE);
        ir_store(ir, 4, address_at(ir, PPC_R(1), 32), word_of(ir, PPC_R(4)));
        end_block(f, 0);
        set_word(ir, PPC_R(3), ir_load(ir, 4, address_at(ir, PPC_R(1), 32)));
        add_to(ir, PPC_R(1), PPC_R(1), FRAME_SIZE);
        end_block(f, 0);
        frame_promote_locals(&f->function);
        assert_int_equal(count_of(f, IR_STORE, NULL), reaches);
    }
}

static void the_kernels_record_of_the_stack_leads_to_every_frame(void **state)
{
    Fixture *f = *state;
    IrBuilder *ir = START(f, RETURNS);
    IrValue thread = ir_load(ir, 4, address_at(ir, PPC_R(13), 0x100));
    set_word(ir, PPC_R(3), ir_load(ir, 4, ir_binary_constant(ir, IR_ADD, thread, 0x5C)));
    set_word(ir, PPC_R(3), ir_load(ir, 4, address_at(ir, PPC_R(3), -16)));
    end_block(f, 0);
    assert_true(frame_analyze(&f->function)->access.reads_all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IR_TEST(a_restored_register_is_preserved),
        IR_TEST(a_store_into_part_of_a_slot_ends_its_save),
        IR_TEST(saves_become_variables_unless_they_are_seen),
        IR_TEST(a_callee_that_reads_a_slot_keeps_only_that_in_memory),
        IR_TEST(what_a_callee_writes_past_the_frame_is_passed_up),
        IR_TEST(a_stack_pointer_that_a_callee_reads_exposes_every_frame),
        IR_TEST(the_end_of_a_local_may_be_the_address_of_a_save),
        IR_TEST(a_return_through_a_slot_that_others_write_is_tested),
        IR_TEST(a_tail_call_with_another_link_gets_a_block_to_return_from),
        IR_TEST(a_local_outlasts_a_call_unless_the_callee_may_reach_it),
        IR_TEST(the_kernels_record_of_the_stack_leads_to_every_frame),
        IR_TEST(a_private_local_becomes_a_variable),
        IR_TEST(a_local_whose_address_gets_out_stays_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
