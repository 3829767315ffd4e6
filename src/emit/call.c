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

/* Adds the text to the declarations unless it is there, and releases it. */
static void declare(Unit *unit, Text *declaration)
{
    if (emit_declares_now(unit, XXH3_64bits(declaration->data, declaration->length))) {
        text_append(&unit->declarations, declaration->data);
    }
    text_free(declaration);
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
    Text declaration = {0};
    text_format(&declaration, "static __typeof__(%s) *const %s = %s;\n", name, alias, name);
    declare(unit, &declaration);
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
        text_append(text, "PPC_FUNC(");
        text_append(text, function->name);
        text_append(text, ")");
        return;
    }
    text_append(text, "XL_DIRECT ");
    text_append(text, emit_type_name(signature_type(signature, signature->result)));
    text_append(text, " direct_");
    text_append(text, function->name);
    emit_parameters(text, signature);
}

static void emit_arguments(Emitter *emitter, const char *separator)
{
    for (uint32_t i = 0; i < emitter->argument_count; i++) {
        emit_text(emitter, separator);
        emit_value(emitter, emitter->arguments[i]);
        separator = ", ";
    }
    emitter->argument_count = 0;
    emit_text(emitter, ")");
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
    if (emitter->function->is_shared) {
        emit_text(emitter, "direct(ctx, base");
        emit_arguments(emitter, ", ");
        return;
    }
    Unit *unit = emitter->unit;
    const Function *callee = &unit->summaries->program->functions.items[call->block.target];
    const Signature *signature = &call->transfer.signature;
    emit_declaration(unit, callee, signature);
    emit_text(emitter, call->transfer.is_guaranteed_tail ? "XL_TAIL_CALL("
                       : signature->by_value             ? "direct_"
                                                         : "PPC_CALL_FUNC(");
    emit_text(emitter, signature->by_value ? callee->name : callable_name(unit, callee->name));
    emit_text(emitter, signature->by_value ? "(ctx, base" : "");
    emit_arguments(emitter, ", ");
}

static const char *hook_parameter_type(const HookArgument *argument)
{
    static const char *const references[] = {[HOOK_REGISTER] = "XL_REFERENCE(PPCRegister)",
                                             [HOOK_VECTOR] = "XL_REFERENCE(PPCVRegister)",
                                             [HOOK_CONDITION] = "XL_REFERENCE(PPCCRRegister)",
                                             [HOOK_XER] = "XL_REFERENCE(PPCXERRegister)",
                                             [HOOK_FPSCR] = "XL_REFERENCE(PPCFPSCRRegister)",
                                             [HOOK_CONTEXT] = "XL_REFERENCE(PPCContext)",
                                             [HOOK_BASE] = "uint8_t *"};
    /* A hook that takes these has C linkage, so what its pointers point to does not matter. */
    static const char *const values[] = {
        [HOOK_AS_U32] = "uint32_t",   [HOOK_AS_U64] = "uint64_t",
        [HOOK_AS_F64] = "double",     [HOOK_AS_VECTOR] = "PPCVRegister",
        [HOOK_AS_POINTER] = "void *", [HOOK_AS_MAPPED_POINTER] = "XlMappedPointer"};
    return argument->passing == HOOK_BY_REFERENCE ? references[argument->kind]
                                                  : values[argument->passing];
}

static void emit_hook_argument(Emitter *emitter, const HookArgument *argument)
{
    static const char *const surroundings[][2] = {
        [HOOK_BY_REFERENCE] = {"XL_PASS(", ")"},
        [HOOK_AS_U32] = {"", ".u32"},
        [HOOK_AS_U64] = {"", ".u64"},
        [HOOK_AS_F64] = {"", ".f64"},
        [HOOK_AS_VECTOR] = {"", ""},
        [HOOK_AS_POINTER] = {"xl_map_pointer(base, ", ".u32).host"},
        [HOOK_AS_MAPPED_POINTER] = {"xl_map_pointer(base, ", ".u32)"}};
    const char *const *around = surroundings[argument->passing];
    if (argument->member) {
        text_format(emitter->text, "%sCTX.%s%s", around[0], argument->member, around[1]);
    } else {
        emit_text(emitter, argument->kind == HOOK_BASE ? "base" : "ctx");
    }
}

static void emit_hook_call(Emitter *emitter, const ConfigHook *hook)
{
    Text declaration = {0};
    text_format(&declaration, "%s %s %s(", hook->has_c_linkage ? "XL_EXTERN_C" : "extern",
                hook->returns_bool ? "bool" : "void", hook->name);
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        text_format(&declaration, "%s%s", argument == hook->arguments.items ? "" : ", ",
                    hook_parameter_type(argument));
    }
    text_append(&declaration, hook->arguments.count ? ");\n" : "void);\n");
    declare(emitter->unit, &declaration);
    text_format(emitter->text, "%s(", callable_name(emitter->unit, hook->name));
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        emit_text(emitter, argument == hook->arguments.items ? "" : ", ");
        emit_hook_argument(emitter, argument);
    }
    emit_text(emitter, ")");
}

static void emit_handler_call(Emitter *emitter, const char *handler, uint32_t address)
{
    text_format(emitter->text, "%s(&CTX, base, 0x%08X, 0x%08X)", handler, address,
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

/* The operands, and then the address of the site. */
static void emit_operands(Emitter *emitter, const IrOperation *operation)
{
    for (int i = 0; i < operation->operand_count; i++) {
        emit_value(emitter, operation->operands[i]);
        emit_text(emitter, ", ");
    }
    emit_address(emitter, operation->call->block.site_address);
    emit_text(emitter, ")");
}

static void emit_indirect_call(Emitter *emitter, const IrOperation *operation)
{
    const BasicBlock *block = &operation->call->block;
    if (block->site == SITE_COMPUTED_RETURN) {
        declare_return_addresses(emitter->unit);
        emit_text(emitter, block->checks_return ? "XL_RETURN_OR_JUMP(" : "XL_COMPUTED_RETURN(");
    } else {
        emit_text(emitter, block->checks_return                           ? "XL_JUMP_AND_RETURN("
                           : operation->call->transfer.is_guaranteed_tail ? "XL_TAIL_CALL_INDIRECT("
                           : block->site == SITE_THROUGH_LR               ? "XL_CALL_THROUGH_LINK("
                                                                          : "XL_CALL_INDIRECT(");
    }
    emit_operands(emitter, operation);
}

/* A callee that may return to another address leaves that in the context. */
static void emit_return_check(Emitter *emitter, const IrOperation *operation)
{
    const BasicBlock *block = &operation->call->block;
    if (block->checks_return) {
        emit_text(emitter, "; XL_CHECK_RETURN(");
        emit_operands(emitter, operation);
    } else if (block->links &&
               registers_have(site_effects(emitter->unit->summaries, block).clobbered, PPC_LR)) {
        emit_text(emitter, "; XL_CHECK_LINK(");
        emit_operands(emitter, operation);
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
        emit_text(emitter, "XL_CHECK_RETURN(");
        emit_operands(emitter, operation);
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
        IR_FOR_EACH_OPERAND(operand, operation) {
            emit_text(emitter, ", ");
            emit_value(emitter, *operand);
        }
        emit_text(emitter, ")");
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
        emit_indirect_call(emitter, operation);
    }
}

/* Chains of one shape share a function, which is named after its text. */