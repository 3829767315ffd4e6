#include "config/hooks.h"

#include "base/text.h"
#include "config/registers.h"

bool hook_add_argument(Reader *reader, ConfigHook *hook, const char *token, Location location)
{
    HookArgument argument = {0};
    uint32_t number;
    const ContextMember *member = context_find_member(token, &number);
    if (member && member->is_argument) {
        argument.registers = context_member_registers(member, number, 1);
        argument.kind = member->kind;
        argument.member = token;
    } else if (strcmp(token, "ctx") == 0) {
        argument.kind = HOOK_CONTEXT;
        argument.registers = registers_union(registers_range(PPC_R0, PPC_SPECIAL_END - 1),
                                             registers_range(PPC_V0, PPC_V(127)));
    } else if (strcmp(token, "base") == 0) {
        argument.kind = HOOK_BASE;
    } else {
        diagnose_error(reader->diagnostics, location, "a hook cannot take \"%s\"", token);
        diagnose_hint(reader->diagnostics, "it can take r0 to r31, f0 to f31, v0 to v127, cr0 to "
                                           "cr7, ctr, xer, fpscr, reserved, ctx and base");
        return false;
    }
    ARRAY_PUSH(reader->arena, &hook->arguments, argument);
    return true;
}

static HookOutcome read_outcome(Table *table, const char *return_key, const char *jump_key)
{
    bool returns = false;
    uint32_t jump_address = 0;
    table_boolean(table, return_key, &returns);
    table_address(table, jump_key, &jump_address);
    if (returns && jump_address) {
        diagnose_error(table->reader->diagnostics, table->value->location,
                       "'%s' and '%s' exclude each other", return_key, jump_key);
    }
    HookAction action = jump_address ? HOOK_JUMP : HOOK_CONTINUE;
    return (HookOutcome){returns ? HOOK_RETURN : action, jump_address};
}

static void read_outcomes(Table *table, ConfigHook *hook)
{
    HookOutcome always = read_outcome(table, "return", "jump_address");
    hook->on_true = read_outcome(table, "return_on_true", "jump_address_on_true");
    hook->on_false = read_outcome(table, "return_on_false", "jump_address_on_false");
    hook->returns_bool =
        hook->on_true.action != HOOK_CONTINUE || hook->on_false.action != HOOK_CONTINUE;
    if (!hook->returns_bool) {
        hook->on_true = always;
    } else if (always.action != HOOK_CONTINUE) {
        diagnose_error(table->reader->diagnostics, hook->location,
                       "'%s' and the keys that end in _on_true or _on_false exclude each other",
                       always.action == HOOK_RETURN ? "return" : "jump_address");
    }
}

void hook_read_entry(Reader *reader, const TomlValue *entry, Config *config)
{
    Table table = table_open(reader, entry);
    ConfigHook hook = {.location = entry->location};
    if (table_require(&table, "address")) {
        value_as_address(reader, table_find(&table, "address"), &hook.address);
    }
    if (table_require(&table, "name") &&
        value_is_function_name(reader, table_find(&table, "name"))) {
        hook.name = table_find(&table, "name")->string;
    }
    const TomlValue *tokens = table_array(&table, "registers");
    ARRAY_FOR_EACH(token, tokens) {
        if (value_expect(reader, token, TOML_STRING)) {
            hook_add_argument(reader, &hook, token->string, token->location);
        }
    }
    table_boolean(&table, "after_instruction", &hook.after_instruction);
    read_outcomes(&table, &hook);
    table_close(&table);
    if (hook.address && hook.name) {
        ARRAY_PUSH(reader->arena, &config->hooks, hook);
    }
}

/* C++ tells functions apart by their parameters, and C does not. */
static uint64_t symbol_hash(const ConfigHook *hook, bool with_parameters)
{
    Text symbol = {0};
    text_append(&symbol, hook->name);
    for (uint32_t i = 0; with_parameters && i < hook->arguments.count; i++) {
        text_format(&symbol, " %d", hook->arguments.items[i].kind);
    }
    uint64_t hash = map_key_of_text(symbol.data, symbol.length);
    text_free(&symbol);
    return hash;
}

void hook_check_signatures(Arena *arena, const Config *config, Diagnostics *diagnostics)
{
    Map first_uses = {0};
    for (uint32_t i = 0; i < config->hooks.count; i++) {
        const ConfigHook *hook = &config->hooks.items[i];
        uint64_t symbol = symbol_hash(hook, config->language == LANGUAGE_CPP);
        uint32_t first_use = map_get(&first_uses, symbol);
        if (first_use == MAP_ABSENT) {
            map_put(arena, &first_uses, symbol, i);
            continue;
        }
        const ConfigHook *first = &config->hooks.items[first_use];
        if (first->returns_bool != hook->returns_bool ||
            symbol_hash(first, true) != symbol_hash(hook, true)) {
            diagnose_error(diagnostics, hook->location,
                           "hook %s has another result or other parameters at %s:%u", hook->name,
                           first->location.file, first->location.line);
            diagnose_hint(diagnostics, "give one of them another name");
        }
    }
}
