#include "opt/places.h"

#include "summary/register_sets.h"

enum { GENERAL_REGISTERS = 32 };

typedef struct RegisterPlaces {
    Place registers[GENERAL_REGISTERS];
    bool reached;
} RegisterPlaces;

static Place sum_of(Place left, Place right)
{
    bool is_known =
        left.kind && right.kind && (left.kind == PLACE_NUMBER || right.kind == PLACE_NUMBER);
    return is_known ? (Place){MAXIMUM(left.kind, right.kind),
                              (int32_t)((uint32_t)left.offset + (uint32_t)right.offset)}
                    : (Place){0};
}

static Place place_of(const IrFunction *function, const IrOperation *operation, const Place *places,
                      const RegisterPlaces *state)
{
    Place left = places[operation->operands[0]], right = places[operation->operands[1]];
    if (operation->type != IR_I32 && operation->type != IR_I64) {
        return (Place){0};
    }
    switch ((IrOpcode)operation->opcode) {
    case IR_CONSTANT:
        return (Place){PLACE_NUMBER, (int32_t)operation->constant};
    case IR_GET:
        return operation->variable < GENERAL_REGISTERS ? state->registers[operation->variable]
                                                       : (Place){0};
    case IR_CONVERT:
    case IR_SET:
        return left;
    case IR_ADD:
        return sum_of(left, right);
    case IR_AND:
        if (right.kind == PLACE_NUMBER && right.offset < 0 && right.offset >= -STACK_ALIGNMENT &&
            place_tells_alignment(function, left)) {
            return (Place){left.kind, left.offset & right.offset};
        }
        return (Place){0};
    default:
        return (Place){0};
    }
}

static bool are_same(Place left, Place right)
{
    return left.kind == right.kind && (!left.kind || left.offset == right.offset);
}

static void follow_block(const IrFunction *function, uint32_t index, Place *places,
                         RegisterPlaces *state)
{
    IrBlock block = function->blocks[index];
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        places[value] = place_of(function, operation, places, state);
        if (operation->opcode == IR_SET && operation->variable < GENERAL_REGISTERS) {
            state->registers[operation->variable] = places[value];
        } else if (operation->opcode == IR_CALL) {
            RegisterSet changes =
                site_behaviour(function->summaries, operation->call->node).changes;
            /* Host code may change what it is shown, but is trusted with the stack pointer. */
            registers_grow(&changes,
                           registers_without(operation->call->transfer.changes, STACK_POINTER));
            for (uint32_t general = (uint32_t)changes.words[0]; general; general &= general - 1) {
                state->registers[__builtin_ctz(general)] = (Place){0};
            }
        }
    }
}

static bool merge(RegisterPlaces *target, const RegisterPlaces *source)
{
    if (!target->reached) {
        *target = *source;
        return true;
    }
    bool changed = false;
    for (int number = 0; number < GENERAL_REGISTERS; number++) {
        if (target->registers[number].kind &&
            !are_same(target->registers[number], source->registers[number])) {
            target->registers[number] = (Place){0};
            changed = true;
        }
    }
    return changed;
}

/* Whether the operand, a frame address, becomes something that is not followed. */
static bool loses(const IrOperation *operation, const IrValue *operand, Place result,
                  const Place *places)
{
    Place mask = places[operation->operands[1]];
    switch ((IrOpcode)operation->opcode) {
    case IR_LOAD:
        return false;
    case IR_STORE: /* The slots pass sees to an address that is stored in the frame itself. */
        return operand != operation->operands && places[operation->operands[0]].kind != PLACE_FRAME;
    case IR_SET:
        return operation->variable >= GENERAL_REGISTERS;
    case IR_AND:
        return result.kind != PLACE_FRAME &&
               !(mask.kind == PLACE_NUMBER && mask.offset >= 0 && mask.offset < STACK_ALIGNMENT);
    default:
        return result.kind != PLACE_FRAME && operation->type != IR_BOOL;
    }
}

static bool block_exposes_frame(const IrFunction *function, uint32_t index, const Place *places)
{
    IrBlock block = function->blocks[index];
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        IR_FOR_EACH_OPERAND(operand, operation) {
            if (places[*operand].kind == PLACE_FRAME &&
                loses(operation, operand, places[value], places)) {
                return true;
            }
        }
    }
    return false;
}

static bool edge_loses_address(const RegisterPlaces *before, const RegisterPlaces *after,
                               RegisterSet live)
{
    for (int number = 0; number < GENERAL_REGISTERS; number++) {
        if (before->registers[number].kind == PLACE_FRAME && !after->registers[number].kind &&
            registers_have(live, PPC_R(number))) {
            return true;
        }
    }
    return false;
}

const Place *find_places(IrFunction *function)
{
    if (function->places) {
        return function->places;
    }
    const Body *body = function->body;
    Place *places = ARENA_NEW(function->arena, Place, function->operations.count);
    RegisterPlaces *states = ARENA_NEW(function->arena, RegisterPlaces, body->nodes.count);
    states[0] = (RegisterPlaces){.registers[1] = {PLACE_FRAME, 0}, .reached = true};
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        RegisterPlaces state = states[index];
        follow_block(function, index, places, &state);
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (merge(&states[*successor], &state)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
    function->places_on_entry = states;
    return function->places = places;
}

bool has_private_frame(IrFunction *function)
{
    const Body *body = function->body;
    if (body->handler) {
        return false; /* Its funclets reach into the frame. */
    }
    ARRAY_FOR_EACH(index, &body->postorder) {
        if (body->nodes.items[*index].site != SITE_NONE) {
            return false;
        }
    }
    const VariableSet *live_in = opt_remove_dead_code(function);
    Place *places = arena_copy(function->arena, find_places(function),
                               function->operations.count * sizeof(Place));
    const RegisterPlaces *states = function->places_on_entry;
    ARRAY_FOR_EACH(index, &body->postorder) {
        RegisterPlaces state = states[*index];
        follow_block(function, *index, places, &state);
        bool exposes = block_exposes_frame(function, *index, places) ||
                       (body->nodes.items[*index].exit == EXIT_RETURN &&
                        (!are_same(state.registers[1], states[0].registers[1]) ||
                         state.registers[3].kind == PLACE_FRAME));
        GRAPH_FOR_EACH(successor, &body->flow, *index) {
            exposes |=
                edge_loses_address(&state, &states[*successor], live_in[*successor].registers);
        }
        if (exposes) {
            return false;
        }
    }
    return true;
}
