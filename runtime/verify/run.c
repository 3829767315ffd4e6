#include "run.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "memory.h"
#include "xenolith/frames.h"
#include "xenolith/integer.h"
#include "xenolith/jump.h"

enum { MOST_EVENTS = 48, MOST_VISITS = 1 << 18, DEEPEST_CALL = 64 };

typedef enum { EVENT_RETURN, EVENT_CALL, EVENT_HANDLER, EVENT_HOOK, EVENT_STOP } EventKind;

typedef struct {
    PPCContext context;
    VerifySet promised;
    EventKind kind;
    uint32_t address;
    uint32_t record_count, visit_count, steps;
    const char *doubt;
} Event;

static struct {
    PPCContext context;
    Event events[MOST_EVENTS];
    uint32_t event_count, recorded_count;
    const VerifyFunction *function;
    const State *state;
    bool is_reference;
    uint32_t lock_depth, missing_target;
    Outcome outcome;
    jmp_buf end;
    volatile bool is_running, has_ticked;
    uint32_t *block_sizes;
    /* Of the reference alone: */
    struct {
        uint32_t block, size;
    } visits[MOST_VISITS];
    const VerifyFunction *calls[DEEPEST_CALL];
    uint32_t visit_count, depth, steps, budget;
    uint32_t least_depth; /* Calls less deep than this were taken never to return */
    VerifySet garbage;    /* Registers in which the subject may have anything */
    const char *doubt;
} run;

static XL_NORETURN void end_run(void)
{
    XL_HOST_LONGJMP(run.end);
}

static const VerifyFunction *function_at(uint32_t address)
{
    uint32_t low = 0, high = verify_plan.function_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(verify_plan.functions[middle].address <= address ? &low : &high) = middle;
    }
    return verify_plan.functions[low].address == address ? &verify_plan.functions[low] : NULL;
}

typedef struct {
    char text[DESCRIPTION_SIZE / 3];
} Phrase;

static Phrase describe_event(EventKind kind, uint32_t address)
{
    static const char *const names[] = {[EVENT_CALL] = "a call of",
                                        [EVENT_HANDLER] = "the trap or system instruction at",
                                        [EVENT_HOOK] = "the hook at",
                                        [EVENT_STOP] = "the dead end at"};
    const VerifyFunction *callee = kind == EVENT_CALL ? function_at(address) : NULL;
    Phrase phrase = {"the return"};
    if (callee) {
        snprintf(phrase.text, sizeof phrase.text, "%s %s", names[kind], callee->name);
    } else if (kind != EVENT_RETURN) {
        snprintf(phrase.text, sizeof phrase.text, "%s 0x%08X", names[kind], address);
    }
    return phrase;
}

static XL_NORETURN XL_PRINTF(1) void differ(const char *format, ...)
{
    const Event *event = &run.events[run.event_count];
    char *text = run.outcome.difference;
    int length = snprintf(text, DESCRIPTION_SIZE, "at %s (event %u), ",
                          describe_event(event->kind, event->address).text, run.event_count + 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, DESCRIPTION_SIZE - length, format, arguments);
    va_end(arguments);
    run.outcome.doubt = event->doubt;
    run.outcome.steps = event->steps;
    end_run();
}

void run_abandon(const char *deed)
{
    if (!run.is_reference) {
        differ("the optimised code does not arrive: it %s", deed);
    }
    end_run();
}

void run_doubt(const char *deed)
{
    run.doubt = run.doubt ? run.doubt : deed;
}

static Phrase describe_bytes(const uint8_t *bytes, uint32_t size)
{
    Phrase phrase = {"0x"};
    for (size_t index = 0; index < size; index++) {
        snprintf(phrase.text + 2 + 2 * index, 3, "%02X", bytes[size - 1 - index]);
    }
    return phrase;
}

static void check_registers(const Event *event)
{
    for (unsigned number = 0; number < VERIFY_REGISTER_COUNT; number++) {
        if (!verify_set_has(&event->promised, number)) {
            continue;
        }
        const VerifyRegister *place = &verify_plan.registers[number];
        bool is_word = verify_set_has(&verify_plan.words, number);
        uint32_t size = is_word ? sizeof(uint32_t) : place->size;
        const uint8_t *expected = (const uint8_t *)&event->context + place->offset;
        const uint8_t *actual = (const uint8_t *)&run.context + place->offset;
        if (memcmp(expected, actual, size) != 0) {
            differ("%s is %s optimised and %s unoptimised", place->name,
                   describe_bytes(actual, size).text, describe_bytes(expected, size).text);
        }
    }
    const PPCFPSCRRegister *expected = &event->context.fpscr, *actual = &run.context.fpscr;
    if (expected->host_rounding != actual->host_rounding ||
        expected->host_no_flush != actual->host_no_flush) {
        differ("the rounding mode or VSCR[NJ] differs");
    }
}

static void check_event(EventKind kind, uint32_t address)
{
    const Event *event = &run.events[run.event_count];
    if (kind != event->kind || address != event->address) {
        differ("the optimised code comes to %s instead", describe_event(kind, address).text);
    }
    if (kind == EVENT_STOP) {
        return;
    }
    check_registers(event);
    MemoryDifference difference;
    if (!memory_matches(event->record_count, event->context.r1.u32, &difference)) {
        differ("the word at 0x%08X is 0x%08X optimised and 0x%08X unoptimised", difference.address,
               difference.subject, difference.reference);
    }
    *(kind == EVENT_RETURN ? &run.outcome.returned : &run.outcome.called_out) = true;
}

static VerifySet without(VerifySet set, const VerifySet *removed)
{
    for (size_t word = 0; word < VERIFY_REGISTER_COUNT / 64; word++) {
        set.words[word] &= ~removed->words[word];
    }
    return set;
}

static void pass_event(EventKind kind, uint32_t address, const VerifySet *promised)
{
    if (run.is_reference) {
        uint32_t record_count = memory_record();
        run.events[run.event_count] = (Event){run.context,  without(*promised, &run.garbage),
                                              kind,         address,
                                              record_count, run.visit_count,
                                              run.steps,    run.doubt};
    } else {
        check_event(kind, address);
    }
    if (++run.event_count == (run.is_reference ? MOST_EVENTS : run.recorded_count)) {
        end_run();
    }
}

static XL_NORETURN void stop(uint32_t address)
{
    pass_event(EVENT_STOP, address, &verify_plan.at_hooks);
    end_run();
}

/* What the reference says of itself. */

void verify_visit(uint32_t block, uint32_t size, uint64_t set_scalars, uint64_t set_vectors)
{
    run.steps += size;
    if (run.steps > run.budget || run.visit_count == MOST_VISITS) {
        end_run();
    }
    run.visits[run.visit_count].block = block;
    run.visits[run.visit_count++].size = size;
    run.garbage.words[VERIFY_SCALAR_WORD] &= ~set_scalars;
    run.garbage.words[VERIFY_VECTOR_WORD] &= ~set_vectors;
}

void verify_give_up(void)
{
    end_run();
}

void verify_never_return(void)
{
    run.least_depth = run.depth + 1;
}

static void note_entry(const VerifyFunction *function, bool is_indirect)
{
    Outcome *outcome = &run.outcome;
    uint32_t index = 0;
    while (index < outcome->entered_count && outcome->entered[index].function != function) {
        index++;
    }
    if (index == outcome->entered_count && index < MOST_ENTERED) {
        outcome->entered[index].function = function;
        outcome->entered[outcome->entered_count++].is_indirect = false;
    }
    if (index < MOST_ENTERED) {
        outcome->entered[index].is_indirect |= is_indirect;
    }
}

void verify_enter(uint32_t address)
{
    if (run.depth == DEEPEST_CALL) {
        end_run();
    }
    const VerifyFunction *function = function_at(address);
    note_entry(function, false);
    run.calls[run.depth++] = function;
}

void verify_leave(void)
{
    if (run.depth < run.least_depth) {
        end_run();
    }
    const VerifyFunction *function = run.calls[--run.depth];
    memory_pop_frame(run.context.r1.u32);
    run.garbage.words[VERIFY_SCALAR_WORD] |= function->contract->scratch.words[VERIFY_SCALAR_WORD];
    run.garbage.words[VERIFY_VECTOR_WORD] |= function->contract->scratch.words[VERIFY_VECTOR_WORD];
}

/* The host, as both builds see it. */

void verify_import(uint32_t address)
{
    pass_event(EVENT_CALL, address, &verify_plan.at_calls);
    state_fill_registers(run.state, run.event_count, &verify_plan.host_changes, &run.context);
    run.garbage = without(run.garbage, &verify_plan.host_changes);
}

bool verify_hook(uint32_t address, const VerifySet *promised)
{
    pass_event(EVENT_HOOK, address, promised);
    return mix(run.state->seed, run.event_count) & 1;
}

PPCFunc *verify_find_function(uint32_t address)
{
    const VerifyFunction *function = function_at(address);
    if (!function || !(function->flags & VERIFY_INDIRECT_TARGET)) {
        return NULL;
    }
    if (!run.is_reference) {
        return function->subject;
    }
    note_entry(function, true);
    return function->reference;
}

static PPC_FUNC(call_missing_function)
{
    (void)ctx, (void)base;
    verify_import(run.missing_target);
}

PPCFunc *xenolith_missing_function(uint32_t target, uint32_t address)
{
    (void)address;
    run.missing_target = target;
    return call_missing_function;
}

void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address, uint32_t word)
{
    (void)context, (void)base;
    bool has_condition = (word >> 21 & 31) != 31;
    pass_event(EVENT_HANDLER, address,
               has_condition ? &verify_plan.at_hooks : &verify_plan.at_calls);
}

void xenolith_system_instruction(PPCContext *context, uint8_t *base, uint32_t address,
                                 uint32_t word)
{
    (void)context, (void)base, (void)word;
    pass_event(EVENT_HANDLER, address, &verify_plan.at_calls);
}

/* A random state names no fiber. */
void xenolith_switch_fiber(PPCContext *context, uint8_t *base, uint32_t stack_pointer,
                           uint32_t link)
{
    (void)context, (void)base, (void)stack_pointer, (void)link;
    verify_give_up();
}

jmp_buf *xl_prepare_jump(PPCContext *context, uint8_t *base, PPCFunc *routine, uint32_t size,
                         uint32_t hook)
{
    static jmp_buf unused;
    (void)base, (void)routine, (void)size, (void)hook;
    context->r3.u64 = 0;
    return &unused;
}

void xl_longjmp(PPCContext *context, uint8_t *base)
{
    (void)base;
    stop(context->r3.u32);
}

/* No exception is ever raised here, so nothing reads the records of frames. */
XL_DEFINE_NEWEST_FRAME();

void xl_capture_context(XlSnapshot *snapshot, const PPCContext *context)
{
    (void)snapshot, (void)context;
}

void xl_interrupt(uint8_t *base, uint32_t stack, uint32_t code, uint32_t address, bool is_write)
{
    (void)base, (void)stack, (void)code, (void)address, (void)is_write;
}

void xl_try_resuming(PPCContext *context, uint32_t stack, uint32_t target)
{
    (void)context, (void)stack, (void)target;
}

void xl_unknown_resume_point(PPCContext *context)
{
    stop(context->ctr.u32);
}

void xl_dead_end(uint32_t address)
{
    stop(address);
}

void xl_unknown_case(uint32_t address, uint32_t target)
{
    (void)target;
    stop(address);
}

void xl_stray_return(uint32_t address, uint32_t target)
{
    (void)target;
    stop(address);
}

/* A check that stops the program has done its job. */
void xl_lost_stack(uint32_t address, uint32_t stack)
{
    (void)address, (void)stack;
    end_run();
}

void xl_unfit_caller(uint32_t address, uint32_t callee)
{
    (void)address, (void)callee;
    end_run();
}

void xenolith_stop(const char *format, ...)
{
    (void)format;
    end_run();
}

/* It moves only at events, because a read whose result is unused may be dropped. */
uint64_t xenolith_time_base(void)
{
    return (run.state->seed >> 24) + (uint64_t)run.event_count * XL_TIME_BASE_FREQUENCY;
}

void xenolith_enter_global_lock(void)
{
    run.lock_depth++;
}

void xenolith_leave_global_lock(void)
{
    run.lock_depth -= run.lock_depth != 0;
}

bool xenolith_holds_global_lock(void)
{
    return run.lock_depth != 0;
}

/* Running. */

const char *run_judge(bool has_crashed)
{
    bool is_overdue = run.has_ticked;
    run.has_ticked = true;
    if (!run.is_running) {
        return NULL;
    }
    return has_crashed ? "crashes" : is_overdue ? "goes on without end" : NULL;
}

void run_prepare(uint32_t *block_sizes)
{
    run.block_sizes = block_sizes;
}

static void run_side(bool is_reference)
{
    run.is_reference = is_reference;
    run.event_count = run.lock_depth = 0;
    state_fill_context(run.state, &run.context);
    if (!XL_HOST_SETJMP(run.end)) {
        run.has_ticked = false;
        run.is_running = true;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through */
        uint8_t *base = (uint8_t *)PPC_MEMORY_SIZE;
        (is_reference ? run.function->reference : run.function->subject)(&run.context, base);
        pass_event(EVENT_RETURN, 0, &run.function->contract->outputs);
    }
    run.is_running = false;
}

static void count_compared_blocks(void)
{
    uint32_t matched = run.event_count;
    matched -= matched && run.events[matched - 1].kind == EVENT_STOP;
    uint32_t count = matched ? run.events[matched - 1].visit_count : 0;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t block = run.visits[index].block, size = run.visits[index].size;
        run.outcome.new_blocks += run.block_sizes[block] != size &&
                                  block - run.function->first_block < run.function->block_count;
        run.block_sizes[block] = size;
    }
}

const Outcome *run_compare(const VerifyFunction *function, const State *state, uint32_t budget)
{
    run.function = function;
    run.state = state;
    run.budget = budget;
    run.visit_count = run.depth = run.least_depth = run.steps = 0;
    run.garbage = (VerifySet){0};
    run.doubt = NULL;
    run.outcome = (Outcome){0};
    memory_start_reference(state);
    run_side(true);
    run.recorded_count = run.event_count;
    if (run.recorded_count) {
        memory_start_subject();
        run_side(false);
        count_compared_blocks();
    }
    return &run.outcome;
}
