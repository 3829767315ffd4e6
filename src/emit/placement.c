/* Each name costs the host compiler time and the reader attention, so a value goes into the
 * expression that uses it, or is known by the register that it is put in, wherever that is safe. */
#include "emit/emitter.h"

enum { DEEPEST_EXPRESSION = 10 };

/* While walking a block backwards: the nearest later operations that values must not pass. */
typedef struct {
    IrValue ordered, mode_change;
    bool is_outermost; /* The next ordered operation is the statement itself, not a part of it */
    bool needs_line;   /* It can fault or call, so a debugger must not find a load on its line */
    IrValue call;  /* If that changes variables, as it does where they are in the context; or 0 */
    IrValue *sets; /* For each variable; entries outside the block are stale */
} Obstacles;

static void note_use(Emitter *emitter, IrValue value, IrValue user, IrValue statement, int depth)
{
    Placement *placement = &emitter->placements[value];
    if (placement->use_count++ == 0 || statement <= placement->first_statement) {
        placement->first_statement = statement;
        placement->first_user = user;
    }
    placement->last_statement = MAXIMUM(placement->last_statement, statement);
    placement->depth = MAXIMUM(placement->depth, depth);
}

static bool can_wait(const IrOperation *operation, const Obstacles *obstacles, IrValue statement)
{
    if (operation->opcode == IR_HELPER && operation->helper->flags & HELPER_FREES_OPERAND) {
        return false;
    }
    if (ir_is_ordered(operation)) {
        /* In one statement, C fixes the order only of an operation and its own operands. */
        return statement < obstacles->ordered ||
               (statement == obstacles->ordered && obstacles->is_outermost &&
                !(obstacles->needs_line && emit_may_fault(operation)));
    }
    return operation->opcode != IR_HELPER || !operation->helper->mode ||
           statement <= obstacles->mode_change;
}

/* Whether the variable still holds what it holds at `value` when `statement` runs. */
static bool lasts(const Obstacles *obstacles, IrBlock block, uint32_t variable, IrValue value,
                  IrValue statement)
{
    IrValue set = obstacles->sets[variable];
    return set <= value || set >= block.end || statement <= set;
}

static PlacementKind choose_placement(const Emitter *emitter, const Obstacles *obstacles,
                                      IrBlock block, IrValue value)
{
    const IrOperation *operation = operation_at(emitter, value);
    const Placement *placement = &emitter->placements[value];
    if (operation->opcode == IR_DOUBTFUL) {
        return PLACED_TEMPORARY;
    }
    if (placement->use_count == 0) {
        return PLACED_NONE;
    }
    if (operation->opcode == IR_CONSTANT || operation->opcode == IR_PARAMETER) {
        return PLACED_INLINE;
    }
    if (obstacles->call && placement->last_statement >= obstacles->call) {
        return PLACED_TEMPORARY;
    }
    if (operation->opcode == IR_GET) {
        return lasts(obstacles, block, operation->variable, value, placement->last_statement)
                   ? PLACED_INLINE
                   : PLACED_TEMPORARY;
    }
    if (!can_wait(operation, obstacles, placement->first_statement)) {
        return PLACED_TEMPORARY;
    }
    if (placement->use_count == 1 && placement->depth < DEEPEST_EXPRESSION &&
        !ir_has_effect(operation)) {
        return PLACED_INLINE;
    }
    /* A block sets each variable at most once, since only its last value lives on. */
    const IrOperation *user = operation_at(emitter, placement->first_user);
    if (placement->first_user < block.end && user->opcode == IR_SET) {
        return PLACED_VARIABLE;
    }
    bool is_lone_load = operation->opcode == IR_LOAD && placement->use_count == 1;
    return is_lone_load ? PLACED_INLINE : PLACED_TEMPORARY;
}

void emit_place_values(Emitter *emitter, IrBlock block)
{
    Obstacles obstacles = {block.end, block.end, true, false, 0, emitter->sets};
    IrValue taker = 0; /* The statement that takes the arguments */
    if (block.exit_value) {
        note_use(emitter, block.exit_value, block.end, block.end, 0);
    }
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = operation_at(emitter, value);
        if (operation->opcode == IR_NOP || operation->opcode == IR_MARK) {
            continue;
        }
        Placement *placement = &emitter->placements[value];
        placement->kind = choose_placement(emitter, &obstacles, block, value);
        bool waits = placement->kind == PLACED_INLINE || placement->kind == PLACED_VARIABLE;
        IrValue statement = waits ? placement->first_statement : value;
        if (placement->kind == PLACED_VARIABLE) {
            placement->number = operation_at(emitter, placement->first_user)->variable;
        }
        if (operation->opcode == IR_CALL || operation->opcode == IR_REPAIR_NAN) {
            taker = statement;
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            note_use(emitter, *operand, value, operation->opcode == IR_ARGUMENT ? taker : statement,
                     waits ? placement->depth + 1 : 0);
        }
        if (operation->opcode == IR_CALL && emitter->function->works_in_place) {
            obstacles.call = value;
        }
        if (operation->opcode == IR_HELPER &&
            operation->helper->flags & HELPER_RESTORES_REGISTERS) {
            for (PpcRegister member = PPC_R(14); member <= PPC_R(31); member++) {
                obstacles.sets[member] = value;
            }
        }
        if (operation->opcode == IR_SET) {
            obstacles.sets[operation->variable] = value;
        }
        if (ir_is_ordered(operation)) {
            obstacles.ordered = statement;
            obstacles.is_outermost = !waits;
            obstacles.needs_line = operation->opcode == IR_CALL || emit_may_fault(operation);
            if (operation->opcode == IR_SET_MODE || operation->opcode == IR_CALL ||
                operation->opcode == IR_HELPER) {
                obstacles.mode_change = statement;
            }
        }
    }
}
