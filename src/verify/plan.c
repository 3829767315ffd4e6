/* The tables of runtime/verify/plan.h: which functions there are, and what each promises. */
#include <inttypes.h>

#include "emit/emit.h"
#include "ppc/convention.h"
#include "verify/builds.h"

static void append_set(Text *text, RegisterSet set)
{
    for (size_t word = 0; word < COUNT_OF(set.words); word++) {
        text_format(text, "%s%#" PRIx64, word ? ", " : "{{", set.words[word]);
    }
    text_append(text, "}}");
}

static void append_member(Text *text, const char *name, RegisterSet set)
{
    text_format(text, "\t.%s = ", name);
    append_set(text, set);
    text_append(text, ",\n");
}

static RegisterSet seen_by_any_host_code(const Summaries *subject)
{
    return registers_union(subject->in_context, STACK_POINTER);
}

static void append_definitions(Text *text, const Builds *builds, uint32_t index)
{
    const Function *function = &builds->subject->program->functions.items[index];
    const Summary *summary = &builds->subject->items[index];
    if (function->kind == FUNCTION_IMPORT) {
        text_format(text, "VERIFY_IMPORT(%s, 0x%08X)\n", function->name, function->address);
    } else {
        text_format(text, "VERIFY_FUNCTION(%s, %s, 0x%08X)\n", function->name,
                    builds->reference->program->functions.items[index].name, function->address);
    }
    RegisterSet outputs = registers_union(summary->signature.outputs, STACK_POINTER);
    text_format(text, "static const VerifyContract contract_%u = {\n", index);
    append_member(text, "outputs", outputs);
    append_member(text, "scratch", registers_without(summary->effects.clobbered, outputs));
    text_append(text, "};\n");
}

static void append_row(Text *text, const Builds *builds, uint32_t index)
{
    const Function *function = &builds->subject->program->functions.items[index];
    const Body *body = &builds->reference->items[index].body;
    uint32_t instruction_count = 0;
    ARRAY_FOR_EACH(block, &body->blocks) {
        instruction_count += count_instructions(body, block);
    }
    bool keeps_stack = !registers_have(builds->subject->items[index].effects.clobbered, PPC_R(1));
    bool is_target = function->address_taken && !function->is_funclet && keeps_stack;
    text_format(text, "\t{0x%08X, \"%s\", %s, %s, &contract_%u, 0%s%s, %u, %u, %u},\n",
                function->address, function->name,
                builds->reference->program->functions.items[index].name, function->name, index,
                builds->selected[index] ? " | VERIFY_SELECTED" : "",
                is_target ? " | VERIFY_INDIRECT_TARGET" : "", builds->first_blocks[index],
                body->blocks.count, instruction_count);
}

/* One stand-in for each name. It declares no parameters, and looks in the context. */
static void append_hooks(Text *text, const Summaries *subject)
{
    const Config *config = subject->program->config;
    Arena arena = {0};
    Map first_of_name = {0};
    RegisterSet *named = ARENA_NEW(&arena, RegisterSet, config->hooks.count);
    Uint32Array distinct = {0};
    ARRAY_FOR_EACH(hook, &config->hooks) {
        uint64_t key = map_key_of_text(hook->name, strlen(hook->name));
        uint32_t first = map_get(&first_of_name, key);
        if (first == MAP_ABSENT) {
            first = (uint32_t)(hook - config->hooks.items);
            map_put(&arena, &first_of_name, key, first);
            ARRAY_PUSH(&arena, &distinct, first);
            named[first] = ALL_REGISTERS;
        }
        named[first] = registers_common(named[first], hook_registers(hook));
    }
    ARRAY_FOR_EACH(index, &distinct) {
        const ConfigHook *hook = &config->hooks.items[*index];
        text_format(text, "bool %s(void)\n{\n\treturn verify_hook(0x%08X, &(VerifySet)", hook->name,
                    hook->address);
        append_set(text, registers_union(named[*index], seen_by_any_host_code(subject)));
        text_append(text, ");\n}\n");
    }
    arena_free(&arena);
}

static void append_registers(Text *text)
{
    text_append(text, "#define CTX (*(PPCContext *)0)\n"
                      "#define PLACE(member) (size_t)&member, sizeof member\n"
                      "static const VerifyRegister registers[VERIFY_REGISTER_COUNT] = {\n");
    PPC_FOR_EACH_REGISTER(member, ALL_REGISTERS) {
        text_format(text, "\t[%d] = {\"%s\", PLACE(", member, ppc_register_name(member));
        emit_member(text, member);
        text_append(text, ")},\n");
    }
    text_append(text, "};\n");
}

static void append_sections(Text *text, const Image *image)
{
    text_append(text, "static const XenolithSection sections[] = {\n");
    ARRAY_FOR_EACH(section, &image->sections) {
        if (section->size) {
            text_format(text, "\t{.address = 0x%08X, .size = 0x%X, .writable = %d},\n",
                        section->address, section->size, section->writable);
        }
    }
    text_append(text, "\t{0}\n};\n");
}

static void append_promises(Text *text, const Summaries *subject)
{
    RegisterSet at_calls = registers_union(seen_by_any_host_code(subject), host_arguments(subject));
    if (!registers_have(subject->program->config->local_registers, PPC_LR)) {
        registers_add(&at_calls, PPC_LR);
    }
    append_member(text, "at_calls", at_calls);
    append_member(text, "at_hooks", seen_by_any_host_code(subject));
    append_member(text, "host_changes", VOLATILE_REGISTERS);
    RegisterSet words = STACK_AND_LINK;
    registers_add(&words, PPC_RESERVED_ADDRESS); /* The version in it advances from run to run */
    if (subject->is_32_bit) {
        registers_grow(&words, registers_range(PPC_R(0), PPC_R(31)));
        registers_add(&words, PPC_CTR);
    }
    append_member(text, "words", words);
}

void append_plan(Text *text, const Builds *builds)
{
    const Program *program = builds->subject->program;
    uint32_t count = program->functions.count;
    Text rows = {0};
    text_append(text, "#include \"plan.h\"\n\n");
    for (uint32_t index = 0; index < count; index++) {
        if (builds->included[index]) {
            append_definitions(text, builds, index);
            append_row(&rows, builds, index);
        }
    }
    text_format(text, "static const VerifyFunction functions[] = {\n%s};\n", text_string(&rows));
    text_free(&rows);
    append_hooks(text, builds->subject);
    append_registers(text);
    append_sections(text, program->image);
    text_format(text,
                "const VerifyPlan verify_plan = {\n\t0x%08X, 0x%X, sections,\n"
                "\tfunctions, sizeof functions / sizeof *functions, %u, registers,\n",
                program->image->base, program->image->size, builds->first_blocks[count]);
    append_promises(text, builds->subject);
    text_append(text, "};\n");
}
