/* A function's blocks in the guest's order, and the branches between them. */
#include <xxhash.h>

#include "emit/emitter.h"

typedef struct {
    Emitter *emitter;
    const Body *body;
    Uint32Array layout; /* The blocks that are not nested, in order */
    bool *labelled;
    IrValue switched; /* The address that the last switch was on */
} Writer;

static const BasicBlock *block_at(const Writer *writer, uint32_t index)
{
    return &writer->body->blocks.items[index];
}

static void emit_label_name(Writer *writer, uint32_t index)
{
    uint32_t label = block_at(writer, index)->is_copy ? 0 : block_at(writer, index)->label;
    emit_text(writer->emitter, label ? "loc_" : "next_");
    if (label) {
        text_append_hex(writer->emitter->text, label, 8);
    } else {
        text_append_decimal(writer->emitter->text, index);
    }
}

static void emit_block(Writer *writer, uint32_t index, uint32_t next);

/* Finishes a line that has just had a condition or a case put on it. */
static void emit_arm(Writer *writer, uint32_t index)
{
    Emitter *emitter = writer->emitter;
    if (!block_at(writer, index)->nested) {
        emit_text(emitter, "goto ");
        emit_label_name(writer, index);
        emit_text(emitter, ";\n");
        return;
    }
    emit_text(emitter, "{\n");
    emitter->indent++;
    emit_block(writer, index, 0);
    emitter->indent--;
    emit_indentation(emitter);
    emit_text(emitter, "}\n");
}

static void emit_jump(Writer *writer, uint32_t target, uint32_t next)
{
    if (block_at(writer, target)->nested) {
        emit_block(writer, target, next);
    } else if (target != next) {
        emit_start_line(writer->emitter);
        emit_arm(writer, target);
    }
}

/* Compilers make a tree of comparisons for cases as sparse as addresses, so a larger switch first
 * looks its address up in a table that numbers the cases from 1. Returns false if it is not to. */
static bool emit_case_number(Writer *writer, IrValue address, Uint32Array cases)
{
    enum { FEWEST_CASES = 6, MOST_WORDS_PER_CASE = 512, NUMBERS_PER_LINE = 48 };
    if (cases.count < FEWEST_CASES || cases.count > UINT16_MAX) {
        return false;
    }
    uint32_t first = block_at(writer, cases.items[0])->label;
    uint32_t words = (block_at(writer, ARRAY_LAST(&cases))->label - first) / 4 + 1;
    Text numbers = {0};
    uint32_t next = 0;
    for (uint32_t word = 0; word < words && words / cases.count <= MOST_WORDS_PER_CASE; word++) {
        bool is_case = block_at(writer, cases.items[next])->label == first + 4 * word;
        text_append(&numbers, word % NUMBERS_PER_LINE ? "" : "\n\t");
        text_append_decimal(&numbers, is_case ? ++next : 0);
        text_append_char(&numbers, ',');
        if (next == cases.count) {
            break;
        }
    }
    if (next == cases.count) {
        Emitter *emitter = writer->emitter;
        unsigned long long hash = XXH3_64bits(numbers.data, numbers.length);
        if (emit_declares_now(emitter->unit, hash)) {
            text_format(&emitter->unit->declarations,
                        "static const uint%d_t cases_%016llX[] = {%s\n};\n",
                        cases.count > UINT8_MAX ? 16 : 8, hash, numbers.data);
        }
        text_format(emitter->text, "XL_CASE(cases_%016llX, 0x%08X, ", hash, first);
        emit_value(emitter, address);
        emit_text(emitter, ")");
    }
    text_free(&numbers);
    return next == cases.count;
}

static void emit_switch(Writer *writer, IrValue address, Uint32Array successors)
{
    Emitter *emitter = writer->emitter;
    emit_start_line(emitter);
    emit_text(emitter, "switch (");
    writer->switched = address;
    bool is_numbered =
        emit_case_number(writer, address, (Uint32Array){successors.items, successors.count - 1, 0});
    if (!is_numbered) {
        emit_value(emitter, address);
    }
    emit_text(emitter, ") {\n");
    ARRAY_FOR_EACH(successor, &successors) {
        emit_start_line(emitter);
        if (successor == &ARRAY_LAST(&successors)) {
            emit_text(emitter, "default: ");
        } else if (is_numbered) {
            text_format(emitter->text, "case %d: ", (int)(successor - successors.items) + 1);
        } else {
            emit_text(emitter, "case ");
            emit_address(emitter, block_at(writer, *successor)->label);
            emit_text(emitter, ": ");
        }
        emit_arm(writer, *successor);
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

static void emit_leaving(Writer *writer, const BasicBlock *block, IrBlock range)
{
    Emitter *emitter = writer->emitter;
    if (ends_in_guaranteed_tail(emitter->function, range)) {
        return;
    }
    emit_start_line(emitter);
    if (block->exit == EXIT_STOP) {
        emit_text(emitter, block->is_default ? "xl_unknown_case(" : "xl_dead_end(");
        emit_address(emitter, block->site_address);
        if (block->is_default) {
            emit_text(emitter, ", ");
            emit_value(emitter, writer->switched);
        }
        emit_text(emitter, ")");
    } else if (range.exit_value) {
        emit_text(emitter, "return ");
        emit_value(emitter, range.exit_value);
    } else {
        emit_text(emitter, "return");
    }
    emit_text(emitter, ";\n");
}

/* `next` is the block printed after this one, or 0. */
static void emit_block(Writer *writer, uint32_t index, uint32_t next)
{
    Emitter *emitter = writer->emitter;
    const BasicBlock *block = block_at(writer, index);
    IrBlock range = emitter->function->blocks[index];
    Uint32Array successors = graph_successors(&writer->body->flow, index);
    emit_statements(emitter, range);
    if (index == 0 && writer->body->landing) {
        emit_text(emitter, "\tif (XL_RESUMES()) ");
        emit_arm(writer, writer->body->landing);
    }
    if (block->exit == EXIT_BRANCH) {
        bool is_rare = block_at(writer, successors.items[0])->site == SITE_RARE_TRAP;
        emit_start_line(emitter);
        emit_text(emitter, is_rare ? "if (XL_UNLIKELY(" : "if (");
        emit_value(emitter, range.exit_value);
        emit_text(emitter, is_rare ? ")) " : ") ");
        emit_arm(writer, successors.items[0]);
    }
    if (block->exit == EXIT_JUMP || block->exit == EXIT_BRANCH) {
        emit_jump(writer, ARRAY_LAST(&successors), next);
    } else if (block->exit == EXIT_SWITCH) {
        emit_switch(writer, range.exit_value, successors);
    } else {
        emit_leaving(writer, block, range);
    }
}

static void lay_out(Writer *writer)
{
    const IrFunction *function = writer->emitter->function;
    const Body *body = writer->body;
    uint32_t *followers = ARENA_NEW(function->arena, uint32_t, body->blocks.count);
    for (uint32_t index = 0; index < body->blocks.count; index++) {
        if (function->blocks[index].first && !block_at(writer, index)->nested) {
            if (writer->layout.count > 0) {
                followers[ARRAY_LAST(&writer->layout)] = index;
            }
            ARRAY_PUSH(function->arena, &writer->layout, index);
        }
    }
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        uint32_t index = body->postorder.items[position];
        Uint32Array successors = graph_successors(&body->flow, index);
        ARRAY_FOR_EACH(successor, &successors) {
            bool comes_next = successor == &ARRAY_LAST(&successors) &&
                              block_at(writer, index)->exit != EXIT_SWITCH;
            if (comes_next && block_at(writer, *successor)->nested) {
                followers[*successor] = followers[index];
            }
            writer->labelled[*successor] |= !comes_next || *successor != followers[index];
        }
    }
}

void emit_blocks(Emitter *emitter)
{
    const IrFunction *function = emitter->function;
    Writer writer = {.emitter = emitter,
                     .body = function->body,
                     .labelled = ARENA_NEW(function->arena, bool, function->body->blocks.count)};
    lay_out(&writer);
    ARRAY_FOR_EACH(index, &writer.layout) {
        if (writer.labelled[*index]) {
            emit_label_name(&writer, *index);
            emit_text(emitter, ":\n");
        }
        emit_block(&writer, *index, index == &ARRAY_LAST(&writer.layout) ? 0 : index[1]);
    }
}
