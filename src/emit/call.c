/* Calls, and the declarations that they need. Each file declares only what it uses, so that a
 * change to one function leaves the other files as they are. */
#include <xxhash.h>

#include "emit/emitter.h"

bool emit_declares_now(Unit *unit, uint64_t key)
{
    bool is_new = map_get(&unit->declared, key) == MAP_ABSENT;
    if (is_new) {
        map_put(&unit->arena, &unit->declared, key, 0);
    }
    return is_new;
}

void emit_declare(Unit *unit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *declaration = arena_format_list(&unit->arena, format, arguments);
    va_end(arguments);
    if (emit_declares_now(unit, XXH3_64bits(declaration, strlen(declaration)))) {
        text_append(&unit->declarations, declaration);
    }
}

const char *emit_name_of_table(Emitter *emitter, const char *kind, const char *contents)
{
    unsigned long long hash = XXH3_64bits(contents, strlen(contents));
    return arena_format(emitter->function->arena, "%s_%016llX", kind, hash);
}

/* A user may name a function as a variable is named, and the caller's variable would hide it. */
static const char *callable_name(Unit *unit, const char *name)
{
    if (string_starts_with(name, "sub_") ||
        !string_matches(name,
                        "r#|r#w|f#|f#s|v#|cr#_*|lr|lrw|ctr|ctrw|ca|ov|so|byte_count*|saturated|"
                        "reserved_*|saved_*|slot_#*|in_*|bit#|word#|wide#|single#|real#|lanes#")) {
        return name;
    }
    const char *alias = arena_format(&unit->arena, "xl_named_%s", name);
    emit_declare(unit, "static __typeof__(%s) *const %s = %s;\n", name, alias, name);
    return alias;
}

void emit_parameters(Text *text, const Signature *signature)
{
    text_append(text, "(XL_GUEST");
    PPC_FOR_EACH_REGISTER(member, signature->parameters) {
        text_append(text, ", ");
        text_append(text, emit_type_name(signature_type(signature, member)));
        text_append(text, " in_");
        text_append(text, ppc_register_name(member));
    }
    text_append(text, ")");
}

void emit_signature(Text *text, const Function *function, const Signature *signature)
{
    if (!signature->by_value) {
        text_format(text, "PPC_FUNC(%s)", function->name);
        return;
    }
    text_format(text, "XL_DIRECT %s direct_%s",
                emit_type_name(signature_type(signature, signature->result)), function->name);
    emit_parameters(text, signature);
}

void emit_declaration(Unit *unit, const Function *function, const Signature *signature)
{
    if (emit_declares_now(unit, (uint64_t)signature->by_value << 32 | function->address)) {
        emit_signature(&unit->declarations, function, signature);
        if (signature->by_value) {
            text_format(&unit->declarations, " XL_SYMBOL(%zu, %s)", strlen(function->name),
                        function->name);
        }
        text_append(&unit->declarations, ";\n");
    }
}

static void emit_direct_call(Emitter *emitter, const IrCall *call)
{
    Unit *unit = emitter->unit;
    const Signature *signature = &call->transfer.signature;
    if (emitter->function->is_shared) {
        emit_text(emitter, "direct(ctx, base");
    } else {
        const Function *callee = &unit->summaries->program->functions.items[call->block.target];
        emit_declaration(unit, callee, signature);
        if (signature->by_value) {
            emit_format(emitter, "direct_%s(ctx, base", callee->name);
        } else {
            bool is_checked = summary_checks_caller(site_callee(unit->summaries, &call->block));
            emit_text(emitter, is_checked ? "xl_announce_direct_call(); " : "");
            emit_format(emitter,
                        call->transfer.is_guaranteed_tail ? "XL_TAIL_CALL(%s" : "PPC_CALL_FUNC(%s",
                        callable_name(unit, callee->name));
        }
    }
    emit_last_values(emitter, ", ", emitter->arguments, emitter->argument_count);
    emitter->argument_count = 0;
}

/* For each way to pass a hook an argument. A hook that takes pointers has C linkage, so what they
 * point to does not matter. */
static const struct {
    const char *type, *format;
} PASSINGS[] = {
    [HOOK_BY_REFERENCE] = {NULL, "XL_PASS(CTX.%s)"},
    [HOOK_AS_U32] = {"uint32_t", "CTX.%s.u32"},
    [HOOK_AS_U64] = {"uint64_t", "CTX.%s.u64"},
    [HOOK_AS_F64] = {"double", "CTX.%s.f64"},
    [HOOK_AS_VECTOR] = {"PPCVRegister", "CTX.%s"},
    [HOOK_AS_POINTER] = {"void *", "xl_map_pointer(base, CTX.%s.u32).host"},
    [HOOK_AS_MAPPED_POINTER] = {"XlMappedPointer", "xl_map_pointer(base, CTX.%s.u32)"},
};

static void declare_hook(Unit *unit, const ConfigHook *hook)
{
    static const char *const references[] = {[HOOK_REGISTER] = "XL_REFERENCE(PPCRegister)",
                                             [HOOK_VECTOR] = "XL_REFERENCE(PPCVRegister)",
                                             [HOOK_CONDITION] = "XL_REFERENCE(PPCCRRegister)",
                                             [HOOK_XER] = "XL_REFERENCE(PPCXERRegister)",
                                             [HOOK_FPSCR] = "XL_REFERENCE(PPCFPSCRRegister)",
                                             [HOOK_CONTEXT] = "XL_REFERENCE(PPCContext)",
                                             [HOOK_BASE] = "uint8_t *"};
    Text types = {0};
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        const char *type = PASSINGS[argument->passing].type;
        text_format(&types, "%s%s", types.length ? ", " : "",
                    type ? type : references[argument->kind]);
    }
    emit_declare(unit, "%s %s %s(%s);\n", hook->has_c_linkage ? "XL_EXTERN_C" : "extern",
                 hook->returns_bool ? "bool" : "void", hook->name,
                 types.length ? types.data : "void");
    text_free(&types);
}

static void emit_hook_call(Emitter *emitter, const ConfigHook *hook)
{
    declare_hook(emitter->unit, hook);
    emit_format(emitter, "%s(", callable_name(emitter->unit, hook->name));
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        emit_text(emitter, argument == hook->arguments.items ? "" : ", ");
        if (argument->member) {
            emit_format(emitter, PASSINGS[argument->passing].format, argument->member);
        } else {
            emit_text(emitter, argument->kind == HOOK_BASE ? "base" : "ctx");
        }
    }
    emit_text(emitter, ")");
}

static void emit_handler_call(Emitter *emitter, const char *handler, uint32_t address)
{
    emit_format(emitter, "%s(&CTX, base, %a, %a)", handler, address,
                image_word(emitter->unit->summaries->program->image, address));
}

static const uint64_t RETURN_ADDRESSES_KEY = UINT32_MAX; /* No function has this address */

static void declare_return_addresses(Unit *unit)
{
    if (!emit_declares_now(unit, RETURN_ADDRESSES_KEY)) {
        return;
    }
    Text *text = &unit->declarations;
    text_append(text,
                "static bool xl_is_return_address(uint32_t address)\n{\n\tswitch (address) {\n");
    ARRAY_FOR_EACH(address, &unit->summaries->program->return_addresses) {
        text_format(text, "\tcase 0x%08X: return true;\n", *address);
    }
    text_append(text, "\tdefault: return false;\n\t}\n}\n");
}

/* The macro gets the operands, and then the address of the site. */
static void emit_site_macro(Emitter *emitter, const char *macro, const IrOperation *operation)
{
    emit_format(emitter, "%s(", macro);
    IR_FOR_EACH_OPERAND(operand, operation) {
        emit_format(emitter, "%v, ", *operand);
    }
    emit_format(emitter, "%a)", operation->call->block.site_address);
}

static const char *indirect_macro(const IrCall *call)
{
    return call->block.checks_return             ? "XL_JUMP_AND_RETURN"
           : call->transfer.is_guaranteed_tail   ? "XL_TAIL_CALL_INDIRECT"
           : call->block.site == SITE_THROUGH_LR ? "XL_CALL_THROUGH_LINK"
                                                 : "XL_CALL_INDIRECT";
}

/* A callee that may return to another address leaves that in the context. */
static void emit_return_check(Emitter *emitter, const IrOperation *operation)
{
    const BasicBlock *block = &operation->call->block;
    if (block->checks_return) {
        emit_site_macro(emitter, "; XL_CHECK_RETURN", operation);
    } else if (block->links &&
               registers_have(site_effects(emitter->unit->summaries, block).clobbered, PPC_LR)) {
        emit_site_macro(emitter, "; XL_CHECK_LINK", operation);
    }
}

static void emit_setjmp(Emitter *emitter, const BasicBlock *block)
{
    const Program *program = emitter->unit->summaries->program;
    const Function *routine = &program->functions.items[block->target];
    emitter->unit->uses_setjmp = true;
    emit_declaration(emitter->unit, routine, &(Signature){0});
    text_format(emitter->text, "XL_SETJMP(&CTX, base, %s, %u, 0x%X)",
                callable_name(emitter->unit, routine->name), program_setjmp_size(program, routine),
                program_setjmp_hook(program, routine));
}

void emit_call(Emitter *emitter, const IrOperation *operation)
{
    const Program *program = emitter->unit->summaries->program;
    const BasicBlock *block = &operation->call->block;
    switch ((SiteKind)block->site) {
    case SITE_DIRECT:
        emit_direct_call(emitter, operation->call);
        emit_return_check(emitter, operation);
        break;
    case SITE_CHECKED_RETURN:
        emit_site_macro(emitter, "XL_CHECK_RETURN", operation);
        break;
    case SITE_COMPUTED_RETURN:
        declare_return_addresses(emitter->unit);
        emit_site_macro(emitter, block->checks_return ? "XL_RETURN_OR_JUMP" : "XL_COMPUTED_RETURN",
                        operation);
        break;
    case SITE_TRAP:
    case SITE_RARE_TRAP:
        emit_handler_call(emitter, "xenolith_trap", block->site_address);
        break;
    case SITE_SYSTEM:
        emit_handler_call(emitter, "xenolith_system_instruction", block->site_address);
        break;
    case SITE_HOOK:
        emit_hook_call(emitter, &program->config->hooks.items[block->target]);
        break;
    case SITE_SWITCH_FIBER:
        emit_text(emitter, "xenolith_switch_fiber(&CTX, base");
        emit_last_values(emitter, ", ", operation->operands, operation->operand_count);
        break;
    case SITE_SETJMP:
        emit_setjmp(emitter, block);
        break;
    case SITE_LONGJMP:
        emitter->unit->uses_setjmp = true;
        emit_text(emitter, "xl_longjmp(&CTX, base)");
        break;
    case SITE_RESUME:
        emit_text(emitter, block->exit == EXIT_STOP ? "xl_unknown_resume_point(&CTX)" : "(void)0");
        break;
    default:
        emit_site_macro(emitter, indirect_macro(operation->call), operation);
    }
}
