/* Most entries are never used, so they are made as cheap to compile as a function can be. */
#include <xxhash.h>

#include "emit/emitter.h"

/* Of all that the code of an entry depends on. */
static uint64_t shape_of(const Summaries *summaries, const Summary *entry, const Node **call)
{
    *call = entry->body.nodes.items;
    while ((*call)->site != SITE_DIRECT) {
        ++*call;
    }
    Transfer transfer = site_transfer(summaries, entry, *call);
    const Convention *convention = &transfer.convention;
    /* The function itself leaves its other outputs in the context. */
    RegisterSet outputs = entry->convention.outputs;
    const RegisterSet facts[] = {convention->parameters,
                                 registers_common(outputs, transfer.disturbed),
                                 {{convention->result, convention->entry_mode}}};
    return XXH3_64bits(facts, sizeof facts);
}

static void emit_shape_name(Text *text, uint64_t shape)
{
    text_append(text, "enter_");
    text_append_hex(text, shape, 16);
}

bool emit_short_entry(Unit *unit, uint32_t index, const Summary *entry)
{
    const Function *function = &unit->summaries->program->functions.items[index];
    const Node *call;
    uint64_t shape = shape_of(unit->summaries, entry, &call);
    Text *text = &unit->definitions;
    text_append(text, "\n");
    emit_signature(text, function, &entry->convention);
    text_append(text, "\n{\n\t");
    emit_shape_name(text, shape);
    text_append(text, "(ctx, base, direct_");
    text_append(text, function->name);
    text_append(text, ");\n}\n");
    return emit_declares_now(unit, shape);
}

void emit_shared_entry(Unit *unit, const IrFunction *entry)
{
    const Node *call;
    uint64_t shape = shape_of(unit->summaries, entry->summary, &call);
    const Convention *convention = &site_callee(unit->summaries, call)->convention;
    Text *text = &unit->declarations;
    text_append(text, "static XL_SHARED_ENTRY void ");
    emit_shape_name(text, shape);
    text_format(text, "(XL_GUEST, %s (*direct)", emit_type_name(ir_result_type(convention)));
    emit_parameters(text, convention);
    text_append(text, ")");
    emit_body(text, unit, entry, true);
}
