#include "config/declarations.h"

#include "base/map.h"
#include "config/hooks.h"

/* A C++ integer literal that is the address of an instruction. */
static bool parse_address(Reader *reader, const char *literal, Location location, uint32_t *address)
{
    char *digits = arena_string(reader->arena, literal), *end = digits;
    for (const char *at = literal; *at; at++) {
        if (*at != '\'') {
            *end++ = *at;
        }
    }
    *end = '\0';
    bool is_binary = strncasecmp(digits, "0b", 2) == 0;
    uint64_t number = strtoull(digits + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
    if (end == digits || end[strspn(end, "uUlL")] != '\0') {
        diagnose_error(reader->diagnostics, location, "the address must be a number, not '%s'",
                       literal);
        return false;
    }
    TomlValue value = {TOML_INTEGER, macro_names[MACRO_AT], location, .integer = (int64_t)number};
    return value_as_address(reader, &value, address);
}

static bool has_type(const char *parameter, const char *type)
{
    return string_starts_with(parameter, type) && strchr(" ", parameter[strlen(type)]);
}

static bool fits_reference(const char *parameter, HookArgumentKind kind)
{
    /* The SDK's own names for these lack the prefix. */
    static const char *const types[] = {
        [HOOK_REGISTER] = "Register",    [HOOK_VECTOR] = "VRegister",
        [HOOK_CONDITION] = "CRRegister", [HOOK_XER] = "XERRegister",
        [HOOK_FPSCR] = "FPSCRRegister",  [HOOK_CONTEXT] = "Context",
    };
    size_t prefix = string_starts_with(parameter, "PPC") ? 3 : 0;
    return has_type(parameter + prefix, types[kind]);
}

/* Sets how the parameter takes the argument, and tells whether it can. */
static bool choose_passing(const char *parameter, HookArgument *argument)
{
    if (argument->kind == HOOK_BASE) {
        return strchr(parameter, '*');
    }
    /* C has pointers to registers where C++ has references. */
    bool fits = fits_reference(parameter, argument->kind);
    if (strchr(parameter, '&') || (fits && strchr(parameter, '*'))) {
        return fits;
    }
    static const struct {
        const char *type;
        HookPassing passing;
    } values[] = {
        {"u32", HOOK_AS_U32},          {"uint32_t", HOOK_AS_U32},
        {"u64", HOOK_AS_U64},          {"uint64_t", HOOK_AS_U64},
        {"f64", HOOK_AS_F64},          {"double", HOOK_AS_F64},
        {"VRegister", HOOK_AS_VECTOR}, {"PPCVRegister", HOOK_AS_VECTOR},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (has_type(parameter, values[i].type)) {
            argument->passing = values[i].passing;
        }
    }
    if (strchr(parameter, '*')) {
        argument->passing = HOOK_AS_POINTER;
    } else if (string_starts_with(parameter, "Mapped") || has_type(parameter, "GuestPtrT")) {
        argument->passing = HOOK_AS_MAPPED_POINTER;
    }
    RegisterSet fitting = registers_range(PPC_R(0), PPC_R(31));
    if (argument->passing == HOOK_AS_F64) {
        fitting = registers_range(PPC_F(0), PPC_F(31));
    } else if (argument->passing == HOOK_AS_VECTOR) {
        fitting = registers_range(PPC_V(0), PPC_V(127));
    }
    return argument->passing != HOOK_BY_REFERENCE && argument->member &&
           !registers_empty(registers_common(argument->registers, fitting));
}

static bool bind_registers(Reader *reader, ConfigHook *hook, const Declaration *body,
                           const char **tokens, uint32_t count)
{
    if (count != body->arguments.count - 1) {
        diagnose_error(reader->diagnostics, hook->location,
                       "%s has %u parameters but is given %u registers", hook->name,
                       body->arguments.count - 1, count);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const char *parameter = body->arguments.items[i + 1];
        if (!hook_add_argument(reader, hook, tokens[i], hook->location)) {
            return false;
        }
        if (!choose_passing(parameter, &ARRAY_LAST(&hook->arguments))) {
            diagnose_error(reader->diagnostics, hook->location,
                           "%s does not fit the parameter '%s' of %s", tokens[i], parameter,
                           hook->name);
            return false;
        }
    }
    return true;
}

static void place_hook(Reader *reader, const Declaration *placement, const Declaration *body,
                       Config *config)
{
    const char **arguments = placement->arguments.items;
    bool branches = body->macro == MACRO_BRANCH;
    uint32_t fixed_count = 3 + branches;
    if (placement->arguments.count < fixed_count ||
        (strcmp(arguments[2], "before") != 0 && strcmp(arguments[2], "after") != 0)) {
        diagnose_error(reader->diagnostics, placement->location,
                       "expected %s(%s, ADDRESS, before or after, %sREGISTERS...)",
                       macro_names[MACRO_AT], arguments[0], branches ? "TARGET, " : "");
        return;
    }
    ConfigHook hook = {
        .name = arguments[0],
        .after_instruction = strcmp(arguments[2], "after") == 0,
        .returns_bool = branches || body->macro == MACRO_RETURN_IF,
        .has_c_linkage = true,
        .location = placement->location,
    };
    if (hook.returns_bool) {
        hook.on_true.action = branches ? HOOK_JUMP : HOOK_RETURN;
    }
    if (parse_address(reader, arguments[1], hook.location, &hook.address) &&
        (!branches ||
         parse_address(reader, arguments[3], hook.location, &hook.on_true.jump_address)) &&
        bind_registers(reader, &hook, body, arguments + fixed_count,
                       placement->arguments.count - fixed_count)) {
        ARRAY_PUSH(reader->arena, &config->hooks, hook);
    }
}

static uint64_t name_key(const Declaration *declaration)
{
    return map_key_of_string(declaration->arguments.items[0]);
}

static Map index_bodies(Reader *reader, const DeclarationArray *declarations)
{
    Map bodies = {0};
    for (uint32_t i = 0; i < declarations->count; i++) {
        const Declaration *body = &declarations->items[i];
        if (body->macro == MACRO_AT) {
            continue;
        }
        uint32_t other = map_get(&bodies, name_key(body));
        if (other != MAP_ABSENT) {
            Location place = declarations->items[other].location;
            diagnose_error(reader->diagnostics, body->location, "%s has another body at %s:%u",
                           body->arguments.items[0], place.file, place.line);
        }
        map_put(reader->arena, &bodies, name_key(body), i);
    }
    return bodies;
}

void declarations_resolve(Reader *reader, const DeclarationArray *declarations, Config *config)
{
    Map bodies = index_bodies(reader, declarations);
    ARRAY_FOR_EACH(placement, declarations) {
        if (placement->macro != MACRO_AT) {
            continue;
        }
        uint32_t body = map_get(&bodies, name_key(placement));
        if (body != MAP_ABSENT) {
            place_hook(reader, placement, &declarations->items[body], config);
        } else {
            diagnose_error(reader->diagnostics, placement->location,
                           "the hook sources hold no body for %s", placement->arguments.items[0]);
            diagnose_hint(reader->diagnostics, "declare it with REX_MIDASM_HOOK, %s or %s",
                          macro_names[MACRO_BRANCH], macro_names[MACRO_RETURN_IF]);
        }
    }
}
