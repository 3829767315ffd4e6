/* A function's blocks in the guest's order, and the branches between them. */
#include "emit/emitter.h"

static const BasicBlock *block_at(const Emitter *emitter, uint32_t index)
{
    return &emitter->function->body->blocks.items[index];
}

static void emit_label_name(Emitter *emitter, uint32_t index)
{
    const BasicBlock *block = block_at(emitter, index);
    if (block->label && !block->is_copy) {
        emit_text(emitter, "loc_");
        text_append_hex(emitter->text, block->label, 8);
    } else {
        emit_format(emitter, "next_%u", index);
    }
}

static void emit_block(Emitter *emitter, uint32_t index);

/* Finishes a line that has just had a condition or a case put on it. */
static void emit_arm(Emitter *emitter, uint32_t index)
{
    if (!block_at(emitter, index)->nested) {
        emit_text(emitter, "goto ");
        emit_label_name(emitter, index);
        emit_text(emitter, ";\n");
        return;
    }
    emit_text(emitter, "{\n");
    emitter->indent++;
    emit_block(emitter, index);
    emitter->indent--;
    emit_indentation(emitter);
    emit_text(emitter, "}\n");
}

static void emit_jump(Emitter *emitter, uint32_t from, uint32_t target)
{
    if (block_at(emitter, target)->nested) {
        emit_block(emitter, target);
    } else if (target != emitter->followers[from]) {
        emit_start_line(emitter);
        emit_arm(emitter, target);
    }
}

/* Compilers make a tree of comparisons for cases as sparse as addresses, so a larger switch first
 * looks its address up in a table that numbers the cases from 1. Returns false if it is not to. */
static bool emit_case_number(Emitter *emitter, IrValue address, Uint32Array cases)
{
    enum { FEWEST_CASES = 6, MOST_WORDS_PER_CASE = 512, NUMBERS_PER_LINE = 48 };
    if (cases.count < FEWEST_CASES || cases.count > UINT16_MAX) {
        return false;
    }
    uint32_t first = block_at(emitter, cases.items[0])->label;
    uint32_t words = (block_at(emitter, ARRAY_LAST(&cases))->label - first) / 4 + 1;
    if (words / cases.count > MOST_WORDS_PER_CASE) {
        return false;
    }
    Text numbers = {0};
    uint32_t next = 0;
    for (uint32_t word = 0; word < words && next < cases.count; word++) {
        bool is_case = block_at(emitter, cases.items[next])->label == first + 4 * word;
        text_append(&numbers, word % NUMBERS_PER_LINE ? "" : "\n\t");
        text_append_decimal(&numbers, is_case ? ++next : 0);
        text_append_char(&numbers, ',');
    }
    if (next == cases.count) {
        const char *name = emit_name_of_table(emitter, "cases", numbers.data);
        emit_declare(emitter->unit, "static const uint%d_t %s[] = {%s\n};\n",
                     cases.count > UINT8_MAX ? 16 : 8, name, numbers.data);
        emit_format(emitter, "XL_CASE(%s, %a, %v)", name, first, address);
    }
    text_free(&numbers);
    return next == cases.count;
}

static void emit_switch(Emitter *emitter, IrValue address, Uint32Array successors)
{
    Uint32Array cases = {successors.items, successors.count - 1, 0};
    emitter->switched = address;
    emit_start_line(emitter);
    emit_text(emitter, "switch (");
    bool is_numbered = emit_case_number(emitter, address, cases);
    emit_format(emitter, is_numbered ? ") {\n" : "%v) {\n", address);
    for (uint32_t i = 0; i < successors.count; i++) {
        emit_start_line(emitter);
        if (i == cases.count) {
            emit_text(emitter, "default: ");
        } else if (is_numbered) {
            emit_format(emitter, "case %u: ", i + 1);
        } else {
            emit_format(emitter, "case %a: ", block_at(emitter, cases.items[i])->label);
        }
        emit_arm(emitter, successors.items[i]);
    }
    emit_indentation(emitter);
    emit_text(emitter, "}\n");
}

static bool ends_in_guaranteed_tail(const IrFunction *function, IrBlock block)
{
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_CALL && operation->call->transfer.is_guaranteed_tail) {
            return true;
        }
    }
    return false;
}

static void emit_leaving(Emitter *emitter, const BasicBlock *block, IrValue result)
{
    emit_start_line(emitter);
    if (block->exit != EXIT_STOP) {
        emit_format(emitter, result ? "return %v;\n" : "return;\n", result);
    } else if (block->is_default) {
        emit_format(emitter, "xl_unknown_case(%a, %v);\n", block->site_address, emitter->switched);
    } else {
        emit_format(emitter, "xl_dead_end(%a);\n", block->site_address);
    }
}

static void emit_block(Emitter *emitter, uint32_t index)
{
    const Body *body = emitter->function->body;
    const BasicBlock *block = block_at(emitter, index);
    IrBlock range = emitter->function->blocks[index];
    Uint32Array successors = graph_successors(&body->flow, index);
    emit_statements(emitter, range);
    if (index == 0 && body->landing) {
        emit_text(emitter, "\tif (XL_RESUMES()) ");
        emit_arm(emitter, body->landing);
    }
    if (block->exit == EXIT_BRANCH) {
        bool is_rare = block_at(emitter, successors.items[0])->site == SITE_RARE_TRAP;
        emit_start_line(emitter);
        emit_format(emitter, is_rare ? "if (XL_UNLIKELY(%v)) " : "if (%v) ", range.exit_value);
        emit_arm(emitter, successors.items[0]);
    }
    if (block->exit == EXIT_JUMP || block->exit == EXIT_BRANCH) {
        emit_jump(emitter, index, ARRAY_LAST(&successors));
    } else if (block->exit == EXIT_SWITCH) {
        emit_switch(emitter, range.exit_value, successors);
    } else if (!ends_in_guaranteed_tail(emitter->function, range)) {
        emit_leaving(emitter, block, range.exit_value);
    }
}

/* Finds the followers, and returns which blocks need a label. */
static const bool *lay_out(Emitter *emitter)
{
    const IrFunction *function = emitter->function;
    const Body *body = function->body;
    bool *labelled = ARENA_NEW(function->arena, bool, body->blocks.count);
    uint32_t *followers = ARENA_NEW(function->arena, uint32_t, body->blocks.count);
    for (uint32_t index = 1, previous = 0; index < body->blocks.count; index++) {
        if (function->blocks[index].first && !block_at(emitter, index)->nested) {
            followers[previous] = index;
            previous = index;
        }
    }
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        uint32_t index = body->postorder.items[position];
        Uint32Array successors = graph_successors(&body->flow, index);
        for (uint32_t i = 0; i < successors.count; i++) {
            uint32_t successor = successors.items[i];
            bool comes_next =
                i + 1 == successors.count && block_at(emitter, index)->exit != EXIT_SWITCH;
            if (comes_next && block_at(emitter, successor)->nested) {
                followers[successor] = followers[index];
            }
            labelled[successor] |= !comes_next || successor != followers[index];
        }
    }
    emitter->followers = followers;
    return labelled;
}

void emit_blocks(Emitter *emitter)
{
    const bool *labelled = lay_out(emitter);
    uint32_t index = 0;
    do {
        if (labelled[index]) {
            emit_label_name(emitter, index);
            emit_text(emitter, ":\n");
        }
        emit_block(emitter, index);
        index = emitter->followers[index];
    } while (index);
}
