/* A function's head and variables, and the file around the functions. */
#include "emit/emitter.h"

static void declare_list(Text *text, const Emitter *emitter, bool is_volatile, IrType type,
                         VariableSet variables, uint32_t temporary_count)
{
    enum { LINE_LENGTH = 90 };
    size_t line_start = text->length;
    for (uint32_t temporaries = 0;;) {
        uint32_t variable = registers_take(&variables.registers);
        if (variable == PPC_REGISTER_COUNT) {
            variable += registers_take(&variables.extras);
        }
        if (variable == IR_VARIABLE_LIMIT && temporaries == temporary_count) {
            break;
        }
        if (text->length - line_start > LINE_LENGTH) {
            text_append(text, ";\n");
            line_start = text->length;
        }
        if (text->length == line_start) {
            text_append(text, is_volatile ? "\tvolatile " : "\t");
            text_append(text, emit_type_name(type));
            text_append(text, " ");
        } else {
            text_append(text, ", ");
        }
        if (variable < IR_VARIABLE_LIMIT) {
            emit_variable_name(text, emitter->function, variable, type);
        } else {
            emit_temporary_name(text, type, temporaries++);
        }
        /* Until its first use, GCC lends a variable's room to others, such as those on the path
         * that an exception takes. */
        text_append(text, !is_volatile ? "" : type == IR_VECTOR ? " = {0}" : " = 0");
    }
    text_append(text, text->length > line_start ? ";\n" : "");
}

/* An exception resumes a function by the host's longjmp. Registers then come from the context, but
 * any other variable, such as a saved register's, has its last value only if it is volatile. */
static void declare_variables(Text *text, const Emitter *emitter, IrType type)
{
    VariableSet variables = emitter->variables[type];
    if (emitter->function->body->landing) {
        declare_list(text, emitter, true, type, (VariableSet){.extras = variables.extras}, 0);
        variables = (VariableSet){.registers = variables.registers};
    }
    declare_list(text, emitter, false, type, variables, emitter->temporary_counts[type]);
}

/* A backslash or a trigraph at the end of the line would carry the comment on into the next. */
static void emit_description(Text *text, const char *description)
{
    text_append(text, "// ");
    for (const char *at = description; *at; at++) {
        text_append_char(text, *at >= ' ' && *at <= '~' && *at != '\\' && *at != '/' ? *at : '_');
    }
    text_append(text, "\n");
}

/* A ReXGlue port declares the original by the SDK's macros, which would not know the new name. */
bool emit_renames_original(const Program *program, const Function *function)
{
    return function->name[0] != '_' && !strstr(function->name, "sub_") &&
           function->kind != FUNCTION_IMPORT && program->config->runtime == RUNTIME_XENOLITH;
}

static void emit_head(Text *text, const IrFunction *function)
{
    const Summary *summary = function->summary;
    const Function *source = function->source;
    text_append(text, "\n");
    if (source->description && summary->body.steps.count) {
        emit_description(text, source->description);
    }
    if (summary->in_tail_cycle) {
        text_format(text, "%s(%s%s) XL_HANDS_OVER;\n",
                    summary->overridable ? "PPC_FUNC_IMPL" : "PPC_FUNC",
                    summary->overridable ? "__imp__" : "", source->name);
    }
    emit_line_directive(text, source->address, 1, true);
    if (summary->overridable) {
        bool is_renamed = emit_renames_original(function->summaries->program, source);
        text_format(text, "XL_OVERRIDABLE%s(%s)", is_renamed ? "_NAMED" : "", source->name);
    } else {
        emit_signature(text, source, &summary->signature);
    }
}

static void declare_frame(Text *text, Unit *unit, const Body *body)
{
    unit->uses_frames |= body->handler || body_may_resume_others(unit->summaries->program, body);
    text_append(text, body->handler ? "\tXlFrame xl_frame;\n" : "");
    text_append(text, body->landing ? "\tXlSnapshot xl_snapshot;\n" : "");
}

void emit_body(Text *text, Unit *unit, const IrFunction *function)
{
    Text statements = {0};
    Emitter emitter = {.unit = unit,
                       .function = function,
                       .text = &statements,
                       .placements =
                           ARENA_NEW(function->arena, Placement, function->operations.count),
                       .indent = 1,
                       .address = function->source->address,
                       .listed_address = function->source->address};
    /* To the host compiler a function without accesses looks pure, and so free to be moved. */
    if (function->summary->signature.entry_mode) {
        emit_start_line(&emitter);
        text_append(&statements, "XL_DEPENDS_ON_MODE();\n");
    }
    if (!function->is_shared) {
        emit_caller_check(&statements, unit, function->source, function->summary);
    }
    emit_blocks(&emitter);
    emitter.open_end = emitter.indent = 0;
    emit_start_line(&emitter); /* For the closing brace */

    text_append(text, "\n{\n");
    declare_frame(text, unit, function->body);
    for (IrType type = IR_BOOL; type <= IR_VECTOR; type++) {
        declare_variables(text, &emitter, type);
    }
    emit_chain_slots(text, &emitter);
    text_append_bytes(text, statements.data, statements.length);
    text_append(text, "}\n");
    text_free(&statements);
}

void emit_function(Unit *unit, const IrFunction *function)
{
    if (function->summary->signature.by_value) {
        emit_declaration(unit, function->source, &function->summary->signature);
    }
    emit_head(&unit->definitions, function);
    emit_body(&unit->definitions, unit, function);
}

void emit_finish(Unit *unit, Text *source)
{
    text_append(source, "#include \"xenolith/generated.h\"\n");
    text_append(source, unit->uses_vectors ? "#include \"xenolith/vector.h\"\n" : "");
    text_append(source, unit->uses_setjmp ? "#include \"xenolith/jump.h\"\n" : "");
    text_append(source, unit->uses_frames ? "#include \"xenolith/frames.h\"\n" : "");
    text_append(source, "\n");
    text_append_bytes(source, unit->declarations.data, unit->declarations.length);
    text_append_bytes(source, unit->definitions.data, unit->definitions.length);
    text_free(&unit->declarations);
    text_free(&unit->definitions);
    arena_free(&unit->arena);
}
