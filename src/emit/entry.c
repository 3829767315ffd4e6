/* Most entries are never used, so they are made as cheap to compile as a function can be. */
#include <xxhash.h>

#include "emit/emitter.h"
#include "interprocedural/summarize.h"

/* Of all that the code of an entry depends on. Its body is one block, which has the call. */
static unsigned long long shape_of(const Summaries *summaries, const Summary *entry)
{
    const BasicBlock *call = entry->body.blocks.items;
    Transfer transfer =
        site_transfer(summaries, &summaries->program->functions.items[call->target], entry, call);
    const Signature *signature = &transfer.signature;
    /* The function itself leaves its other outputs in the context. */
    RegisterSet outputs = entry->signature.outputs;
    const RegisterSet facts[] = {signature->parameters,
                                 registers_common(outputs, transfer.disturbed),
                                 {{signature->result, signature->entry_mode}}};
    return XXH3_64bits(facts, sizeof facts);
}

/* Declares the table, and returns its name. No two binaries of a title have a function of the same
 * name. */
static const char *indirect_callers(Unit *unit)
{
    const char *name = arena_format(&unit->arena, "xl_callers_%s",
                                    unit->summaries->program->functions.items->name);
    emit_declare(unit, "XL_EXTERN_C XL_HIDDEN const XlIndirectCallers %s;\n", name);
    return name;
}

void emit_caller_check(Text *text, Unit *unit, const Function *function, const Summary *summary)
{
    if (summary_checks_caller(summary)) {
        text_format(text, "\txl_check_caller(&%s, XL_CALL_SITE(), %u, 0x%08X);\n",
                    indirect_callers(unit), summary->required_area, function->address);
    }
}

void emit_indirect_callers(Unit *unit)
{
    enum { CALLERS_PER_LINE = 5 };
    const Summaries *summaries = unit->summaries;
    Text *text = &unit->definitions;
    if (!summaries->indirect_callers.count) {
        return;
    }
    text_append(text, "\nstatic const XlIndirectCaller xl_callers[] = {");
    ARRAY_FOR_EACH(caller, &summaries->indirect_callers) {
        text_append(text,
                    (caller - summaries->indirect_callers.items) % CALLERS_PER_LINE ? " " : "\n\t");
        text_format(text, "{0x%08X, %u},", caller->return_address, caller->argument_area);
    }
    text_format(text, "\n};\nconst XlIndirectCallers %s = {xl_callers, %u};\n",
                indirect_callers(unit), summaries->indirect_callers.count);
}

bool emit_short_entry(Unit *unit, uint32_t index, const Summary *entry)
{
    const Function *function = &unit->summaries->program->functions.items[index];
    unsigned long long shape = shape_of(unit->summaries, entry);
    Text *text = &unit->definitions;
    text_append(text, "\n");
    emit_line_directive(text, function->address, 1, true);
    emit_signature(text, function, &entry->signature);
    text_append(text, "\n{\n");
    emit_caller_check(text, unit, function, entry);
    emit_line_directive(text, function->address, 0, false);
    text_format(text, "\tenter_%016llX(ctx, base, direct_%s);\n}\n", shape, function->name);
    return emit_declares_now(unit, shape);
}

void emit_shared_entry(Unit *unit, const IrFunction *entry)
{
    unsigned long long shape = shape_of(unit->summaries, entry->summary);
    const BasicBlock *call = entry->summary->body.blocks.items;
    const Signature *signature = &site_callee(unit->summaries, call)->signature;
    Text *text = &unit->declarations;
    text_format(text,
                "static XL_SHARED_ENTRY void enter_%016llX(XL_PLAIN, XL_CONVENTION %s (*direct)",
                shape, emit_type_name(signature_type(signature, signature->result)));
    emit_parameters(text, signature);
    text_append(text, ")");
    emit_body(text, unit, entry);
}
