/* What a site does to the registers. */
#include "ir/summary.h"
#include "ppc/convention.h"

Summary *site_callee(const Summaries *summaries, const BasicBlock *block)
{
    Summary *targets = summaries->items + summaries->program->functions.count;
    switch ((SiteKind)block->site) {
    case SITE_DIRECT:
        return &summaries->items[block->target];
    case SITE_THROUGH_CTR:
    case SITE_COMPUTED_RETURN:
        return &targets[block->leaves_frame_open ? TARGETS_OF_JUMP : TARGETS_OF_CALL];
    case SITE_THROUGH_LR:
        return &targets[block->links ? TARGETS_OF_LINK : TARGETS_OF_JUMP];
    default:
        return NULL;
    }
}

static void clobber(Effects *effects, RegisterSet set)
{
    registers_grow(&effects->clobbered, set);
    effects->clobbered_words |= general_registers(set);
}

/* The console's kernel takes one float at most. GCC passes those of DbgPrint in registers too. */
RegisterSet host_arguments(const Summaries *summaries)
{
    if (summaries->has_host_code || summaries->is_small) {
        return ARGUMENT_REGISTERS;
    }
    return registers_union(registers_range(PPC_R(3), PPC_R(10)),
                           registers_range(PPC_F(1), PPC_F(summaries->is_32_bit ? 8 : 1)));
}

/* Host code gets the arguments, the stack and the caller's address, and may write `clobbered`. */
static Effects visit_host(const Summaries *summaries, Effects effects, RegisterSet clobbered)
{
    registers_add(&effects.live_in, PPC_R(1));
    registers_grow(&effects.forwarded, host_arguments(summaries));
    if (!registers_have(summaries->program->config->local_registers, PPC_LR)) {
        registers_add(&effects.forwarded, PPC_LR);
    }
    clobber(&effects, clobbered);
    return effects;
}

RegisterSet hook_registers(const ConfigHook *hook)
{
    RegisterSet named = {0};
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        if (argument->kind != HOOK_CONTEXT) {
            registers_grow(&named, argument->registers);
        }
    }
    return named;
}

static bool takes_context(const ConfigHook *hook)
{
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        if (argument->kind == HOOK_CONTEXT) {
            return true;
        }
    }
    return false;
}

static Effects effects_of_hook(const Summaries *summaries, const ConfigHook *hook)
{
    Effects effects = {.live_in = hook_registers(hook), .surviving = ALL_REGISTERS};
    clobber(&effects, registers_without(effects.live_in, STACK_AND_LINK));
    registers_add(&effects.live_in, PPC_R(1));
    return takes_context(hook) ? visit_host(summaries, effects, ARGUMENT_REGISTERS) : effects;
}

/* A fiber switch replaces every preserved register, but by the time that it returns they are back,
 * so its callers may keep theirs on their own host stack. */
static Effects effects_of_import(const Summaries *summaries, const Function *function,
                                 const Effects *own)
{
    /* What only looks like a fiber switch has arguments of its own. */
    RegisterSet scratch = function->kind == FUNCTION_IMPORT ? NO_REGISTERS : VOLATILE_REGISTERS;
    Effects effects = {
        .live_in = registers_common(own->live_in, scratch),
        .forwarded = registers_union(LINK_REGISTER, registers_common(own->forwarded, scratch)),
        .surviving = registers_without(ALL_REGISTERS, VOLATILE_REGISTERS)};
    if (function->kind == FUNCTION_IMPORT && function->switches_fibers) {
        clobber(&effects, STACK_POINTER);
        effects.stack_change = STACK_CHANGE_UNKNOWN;
    }
    return visit_host(summaries, effects, VOLATILE_REGISTERS);
}

static Effects effects_of_call(const Summaries *summaries, const BasicBlock *block)
{
    const Summary *callee = site_callee(summaries, block);
    Effects effects = callee->effects;
    if (block->site == SITE_DIRECT) {
        const Function *function = &summaries->program->functions.items[block->target];
        return acts_as_import(function) ? effects_of_import(summaries, function, &effects)
               : callee->overridable    ? visit_host(summaries, effects, ARGUMENT_REGISTERS)
                                        : effects;
    }
    /* A result gets through by being forwarded. Were it to survive, it would count as read. */
    effects.surviving = block->site == SITE_COMPUTED_RETURN
                            ? ALL_REGISTERS
                            : registers_without(ALL_REGISTERS, RESULT_REGISTERS);
    if (block->leaves_frame_open) {
        clobber(&effects, STACK_AND_LINK);
    } else if (block_switches_context(block)) {
        effects.live_in = NO_REGISTERS; /* What a possible target reads is forwarded too */
    }
    return visit_host(summaries, effects, VOLATILE_REGISTERS);
}

Effects site_effects(const Summaries *summaries, const BasicBlock *block)
{
    Effects effects = {.live_in = STACK_POINTER, .surviving = ALL_REGISTERS};
    PpcEffects own;
    switch ((SiteKind)block->site) {
    case SITE_NONE:
        return (Effects){.surviving = ALL_REGISTERS};
    case SITE_TRAP:
        return visit_host(summaries, effects, ARGUMENT_REGISTERS);
    case SITE_RARE_TRAP:
        return effects;
    case SITE_CHECKED_RETURN:
        effects.live_in = STACK_AND_LINK;
        return effects;
    case SITE_SYSTEM:
        own = ppc_effects(instruction_at(summaries->program, block->site_address));
        effects.live_in = own.reads;
        registers_add(&effects.forwarded, PPC_R(0)); /* The number of a system call */
        return visit_host(summaries, effects, registers_union(own.writes, ARGUMENT_REGISTERS));
    case SITE_HOOK:
        return effects_of_hook(summaries, &summaries->program->config->hooks.items[block->target]);
    case SITE_RESUME:
        clobber(&effects, VOLATILE_REGISTERS);
        effects.surviving = registers_without(ALL_REGISTERS, VOLATILE_REGISTERS);
        return effects;
    case SITE_SWITCH_FIBER:
        registers_add(&effects.live_in, PPC_LR);
        return visit_host(summaries, effects, VOLATILE_REGISTERS);
    case SITE_SETJMP:
        effects.forwarded =
            registers_without(summaries->items[block->target].effects.live_in,
                              summaries->program->config->fast_setjmp
                                  ? registers_common(CONDITION_REGISTERS, VOLATILE_REGISTERS)
                                  : NO_REGISTERS);
        registers_add(&effects.live_in, PPC_R(3));
        registers_add(&effects.forwarded, PPC_LR);
        clobber(&effects, registers_of(PPC_R(3)));
        clobber(&effects, registers_common(summaries->items[block->target].effects.clobbered,
                                           VOLATILE_REGISTERS));
        return effects;
    case SITE_LONGJMP:
        registers_grow(&effects.live_in, registers_range(PPC_R(3), PPC_R(4)));
        registers_add(&effects.forwarded, PPC_LR);
        return effects;
    default:
        return effects_of_call(summaries, block);
    }
}

unsigned site_reach(const Summaries *summaries, const BasicBlock *block)
{
    const Summary *callee = site_callee(summaries, block);
    if (block->site == SITE_NONE || block->site == SITE_CHECKED_RETURN) {
        return 0;
    }
    if (block->site == SITE_RARE_TRAP) {
        return REACHES_ANYTHING & ~REACHES_HOOK;
    }
    return block->site == SITE_DIRECT && callee && !callee->overridable ? callee->reach
                                                                        : REACHES_ANYTHING;
}

bool site_is_opaque(const Summaries *summaries, const BasicBlock *block)
{
    return block->site == SITE_DIRECT ? summaries->items[block->target].overridable
                                      : block->site != SITE_NONE && block->site != SITE_RARE_TRAP;
}

RegisterSet site_shown_registers(const Summaries *summaries, const BasicBlock *block)
{
    if (block->site == SITE_SWITCH_FIBER ||
        (block->site == SITE_HOOK &&
         takes_context(&summaries->program->config->hooks.items[block->target]))) {
        return ALL_REGISTERS;
    }
    bool shows = block->site == SITE_HOOK || block->site == SITE_RARE_TRAP;
    return shows ? registers_union(ARGUMENT_REGISTERS, LINK_REGISTER) : NO_REGISTERS;
}

RegisterSet registers_in_context(const Summaries *summaries, const Function *function)
{
    return pass_runs(summaries->passes, PASS_REGISTERS, function->address) ? summaries->in_context
                                                                           : ALL_REGISTERS;
}

IrType signature_type(const Signature *signature, PpcRegister member)
{
    bool is_word = member == PPC_LR || (member < PPC_F0 && signature->words >> member & 1);
    return member == PPC_NO_REGISTER ? IR_VOID : is_word ? IR_I32 : ir_register_type(member);
}
