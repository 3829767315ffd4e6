#include "target/host_points.h"

#include "target/rexglue/kernel.h"

#include "cfg/body.h"

static const char *plain_name(const Function *function)
{
    return function->name + (string_starts_with(function->name, "__imp__") ? strlen("__imp__") : 0);
}

static void report_missing(const Program *program, const ConfigMention *mention,
                           Diagnostics *diagnostics)
{
    diagnose_error(diagnostics, mention->location, "no function is named '%s'", mention->name);
    uint32_t address;
    bool has_address = string_names_address(mention->name, &address);
    const Function *function = has_address ? program_function_at(program, address) : NULL;
    if (function) {
        diagnose_hint(diagnostics, "the function at that address is named '%s'", function->name);
        return;
    }
    diagnose_hint(diagnostics, "'xenolith explain' tells what lies at an address; to hook the "
                               "middle of a function, use [[midasm_hook]]");
}

static void report_bypassed(const Program *program, const Function *function, Location location,
                            Diagnostics *diagnostics)
{
    bool is_setjmp = program_destination(program, function)->kind == FUNCTION_SETJMP;
    diagnose_error(
        diagnostics, location,
        "this override would never run: %s %s %s, which works only as part of its caller",
        function->name, function->forwards_to ? "leads straight to" : "is",
        is_setjmp ? "setjmp" : "a routine that saves or restores registers");
    diagnose_hint(diagnostics, "use a [[midasm_hook]] at 0x%08X instead", function->address);
}

static void check_mentions(const Program *program, Arena *arena, Diagnostics *diagnostics)
{
    const Config *config = program->config;
    bool *found = ARENA_NEW(arena, bool, config->mentions.count);
    ARRAY_FOR_EACH(function, &program->functions) {
        const ConfigMention *mention = config_find_mention(config, plain_name(function));
        if (mention) {
            found[mention - config->mentions.items] = true;
            if (mention->override.line && program_bypasses(program, function)) {
                report_bypassed(program, function, mention->override, diagnostics);
            }
        }
    }
    ARRAY_FOR_EACH(mention, &config->mentions) {
        if (mention->must_exist && !found[mention - config->mentions.items]) {
            report_missing(program, mention, diagnostics);
        }
    }
}

static bool contains(const Function *function, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&function->blocks, address + 1);
    return address % 4 == 0 && after > 0 && address < function->blocks.items[after - 1].end;
}

static void check_jump(const Function *function, const ConfigHook *hook, HookOutcome outcome,
                       Diagnostics *diagnostics)
{
    if (outcome.action == HOOK_JUMP && !contains(function, outcome.jump_address)) {
        diagnose_error(diagnostics, hook->location,
                       "hook '%s' jumps to 0x%08X, which is outside %s", hook->name,
                       outcome.jump_address, function->name);
    }
}

static void check_reached(const Program *program, const Function *function, const ConfigHook *hook,
                          Diagnostics *diagnostics)
{
    PpcInstruction instruction = ppc_decode(image_word(program->image, hook->address));
    if (hook->after_instruction && instruction.opcode != PPC_INVALID &&
        instruction.family == PPC_FAMILY_BRANCH && !instruction.link &&
        !ppc_branch_is_conditional(instruction) &&
        !body_tail_callee(program, function, hook->address)) {
        diagnose_error(diagnostics, hook->location,
                       "hook '%s' would never run: control does not come back from the branch at "
                       "0x%08X",
                       hook->name, hook->address);
        diagnose_hint(diagnostics, "put the hook before the instruction");
    }
}

static void check_shims(const Config *config, Diagnostics *diagnostics)
{
    if (config->runtime == RUNTIME_REXGLUE) {
        rexglue_check_shims(config, diagnostics);
        return;
    }
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (!config_find_mention(config, shim->symbol)) {
            diagnose_warning(diagnostics, shim->location,
                             "no hook source defines %s; until one does, the guest's own %s runs",
                             shim->symbol, shim->name);
        }
    }
}

static void check_hooks(const Program *program, Arena *arena, Diagnostics *diagnostics)
{
    const Config *config = program->config;
    bool *placed = ARENA_NEW(arena, bool, config->hooks.count);
    ARRAY_FOR_EACH(function, &program->functions) {
        ARRAY_FOR_EACH(block, &function->blocks) {
            for (uint32_t index = ARRAY_LOWER_BOUND(&config->hooks, block->start);
                 index < config->hooks.count && config->hooks.items[index].address < block->end;
                 index++) {
                const ConfigHook *hook = &config->hooks.items[index];
                placed[index] |= hook->address % 4 == 0;
                check_reached(program, function, hook, diagnostics);
                check_jump(function, hook, hook->on_true, diagnostics);
                if (hook->returns_bool) {
                    check_jump(function, hook, hook->on_false, diagnostics);
                }
            }
        }
    }
    ARRAY_FOR_EACH(hook, &config->hooks) {
        if (!placed[hook - config->hooks.items]) {
            diagnose_error(diagnostics, hook->location,
                           "hook '%s' is at 0x%08X, where no function has an instruction",
                           hook->name, hook->address);
            diagnose_hint(diagnostics, "'xenolith explain' tells what lies at an address");
        }
    }
}

void check_host_points(const Program *program, Diagnostics *diagnostics)
{
    Arena arena = {0};
    check_mentions(program, &arena, diagnostics);
    check_hooks(program, &arena, diagnostics);
    check_shims(program->config, diagnostics);
    arena_free(&arena);
}

static void report_unused(const Title *title, const ConfigMention *mention,
                          Diagnostics *diagnostics)
{
    const char *nearest = NULL;
    uint32_t shortest = MOST_SLIPS + 2; /* These names are long */
    ARRAY_FOR_EACH(binary, title) {
        ARRAY_FOR_EACH(function, &binary->program->functions) {
            uint32_t distance = string_starts_with(function->name, "sub_")
                                    ? shortest
                                    : string_distance(mention->name, function->name);
            nearest = distance < shortest ? function->name : nearest;
            shortest = MINIMUM(shortest, distance);
        }
    }
    diagnose_warning(
        diagnostics, mention->location,
        "this overrides nothing: no function is named '%s', and no hook source uses it",
        mention->name);
    if (nearest) {
        diagnose_hint(diagnostics, "the nearest name is '%s'", nearest);
    }
}

void check_title_names(const Title *title, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(binary, title) {
        if (!binary->program) {
            return;
        }
    }
    Arena arena = {0};
    Map known = {0};
    ARRAY_FOR_EACH(binary, title) {
        ARRAY_FOR_EACH(function, &binary->program->functions) {
            map_put(&arena, &known, map_key_of_string(plain_name(function)), 0);
        }
    }
    ARRAY_FOR_EACH(binary, title) {
        ARRAY_FOR_EACH(mention, &binary->config->mentions) {
            if (map_get(&known, map_key_of_string(mention->name)) != MAP_ABSENT) {
                continue;
            }
            if (mention->must_exist) {
                report_missing(binary->program, mention, diagnostics);
            } else if (mention->is_only_defined) {
                report_unused(title, mention, diagnostics);
            }
            map_put(&arena, &known, map_key_of_string(mention->name), 0);
        }
    }
    arena_free(&arena);
}
