#include "ir/function.h"

IrType ir_register_type(PpcRegister member)
{
    if (member >= PPC_V0) {
        return IR_VECTOR;
    }
    if (member < PPC_CR0) {
        return member < PPC_F0 ? IR_I64 : IR_F64;
    }
    if (member == PPC_LR || member == PPC_CTR || member >= PPC_RESERVED_ADDRESS) {
        return IR_I64;
    }
    return member == PPC_BYTE_COUNT ? IR_I32 : IR_BOOL;
}

static EdgeArray *changing_edges(IrFunction *function)
{
    if (!function->edges.items) {
        function->edges = body_edges(function->arena, function->body);
    }
    return &function->edges;
}

void ir_append_block(IrFunction *function, uint32_t from, BasicBlock block)
{
    Body *body = function->body;
    body->blocks.items[from].exit = EXIT_JUMP;
    ARRAY_PUSH(function->arena, changing_edges(function), (Edge){from, body->blocks.count});
    ARRAY_PUSH(function->arena, &body->blocks, block);
}

void ir_keep_successor(IrFunction *function, uint32_t from, uint32_t successor)
{
    const Graph *flow = &function->body->flow;
    function->body->blocks.items[from].exit = EXIT_JUMP;
    function->blocks[from].exit_value = 0;
    for (uint32_t edge = flow->starts[from]; edge < flow->starts[from + 1]; edge++) {
        changing_edges(function)->items[edge].to = successor;
    }
}

void ir_update_flow(IrFunction *function)
{
    Body *body = function->body;
    IrBlock *blocks = ARENA_NEW(function->arena, IrBlock, body->blocks.count);
    function->blocks = memcpy(blocks, function->blocks, body->flow.node_count * sizeof *blocks);
    EdgeArray *edges = changing_edges(function);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(edge, edges) {
        bool repeats = kept && body->blocks.items[edge->from].exit == EXIT_JUMP &&
                       memcmp(edge, &edges->items[kept - 1], sizeof *edge) == 0;
        edges->items[kept] = *edge;
        kept += !repeats;
    }
    edges->count = kept;
    body_set_flow(body, edges, function->arena, function->arena);
    function->edges = (EdgeArray){0};
}

uint32_t ir_add_variable(IrFunction *function, const char *name)
{
    ARRAY_FOR_EACH(known, &function->extra_names) {
        if (strcmp(*known, name) == 0) {
            return IR_FIRST_EXTRA_VARIABLE + (uint32_t)(known - function->extra_names.items);
        }
    }
    uint32_t variable = IR_FIRST_EXTRA_VARIABLE + function->extra_names.count;
    if (variable < IR_VARIABLE_LIMIT) {
        ARRAY_PUSH(function->arena, &function->extra_names, name);
    }
    return variable;
}

const char *ir_variable_name(const IrFunction *function, uint32_t variable)
{
    return variable < IR_FIRST_EXTRA_VARIABLE
               ? ppc_register_name(variable)
               : function->extra_names.items[variable - IR_FIRST_EXTRA_VARIABLE];
}
