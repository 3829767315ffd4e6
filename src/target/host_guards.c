#include "target/host_guards.h"

#include "base/embedded.h"
#include "config/registers.h"
#include "interprocedural/summarize.h"
#include "ppc/convention.h"

/* A hook may be called from any binary, so all of them must keep a register. */
static RegisterSet kept_by_all(const Title *title)
{
    RegisterSet kept = config_kept_registers(title->items->config);
    ARRAY_FOR_EACH(binary, title) {
        kept = registers_common(kept, config_kept_registers(binary->config));
    }
    return kept;
}

unsigned long long host_guards_kept_mask(const Title *title)
{
    RegisterSet kept = kept_by_all(title);
    return general_registers(kept) | (unsigned long long)registers_have(kept, PPC_LR) << 32;
}

static StringArray list_unkept_members(Arena *arena, RegisterSet kept)
{
    StringArray names = {0};
    for (const ContextMember *member = context_members; member->name; member++) {
        for (uint32_t number = 0; number < MAXIMUM(member->run_length, 1); number++) {
            if (registers_empty(
                    registers_without(context_member_registers(member, number, 1), kept))) {
                continue;
            }
            ARRAY_PUSH(arena, &names,
                       member->run_length ? arena_format(arena, "%s%u", member->name, number)
                                          : member->name);
        }
    }
    return names;
}

/* xenolith/unkept.h says how this is used. */
static void write_unkept_registers(Output *output, const Title *title)
{
    RegisterSet kept = kept_by_all(title);
    StringArray names = list_unkept_members(&output->arena, kept);
    Text text = output_text();
    if (!registers_empty(registers_without(SAVED_REGISTERS, kept))) {
        text_append(&text, "#define XL_LACKS_SAVED_REGISTERS\n");
    }
    text_append(&text, "#define XL_EACH_UNKEPT(each)");
    ARRAY_FOR_EACH(name, &names) {
        text_format(&text, "%s each(%s)", (name - names.items) % 8 ? "" : " \\\n", *name);
    }
    text_append(&text, "\nXL_EACH_UNKEPT(XL_SAVE_NAME)\n");
    ARRAY_FOR_EACH(name, &names) {
        text_format(&text, "#define %s XL_UNKEPT(%s)\n", *name, *name);
    }
    output_add(output, UNKEPT_REGISTERS_FILE, &text);
}

/* For standalone/override_rules.cmake. Each line has a function's name, its linkage, and whether
 * host code may define it. */
static void write_function_list(Output *output, const Program *program)
{
    const Config *config = program->config;
    bool is_c = config->language == LANGUAGE_C || config->runtime == RUNTIME_REXGLUE;
    Text text = output_script();
    ARRAY_FOR_EACH(function, &program->functions) {
        /* On ReXGlue's runtime, generated code may reach an import through a wrapper. */
        if (config->runtime == RUNTIME_REXGLUE && function->import && function->import->name) {
            text_format(&text, "__imp__%s", function->import->name);
        } else {
            text_append(&text, function->name);
        }
        text_append(&text, is_c ? " C" : " C++");
        text_append(&text, program_bypasses(program, function)         ? " copied\n"
                           : summary_is_overridable(program, function) ? " open\n"
                                                                       : " sealed\n");
    }
    output_add(output, FUNCTION_LIST_FILE, &text);
}

static void write_script(Output *output, const char *name)
{
    const EmbeddedFile *file =
        embedded_find(embedded_files, arena_format(&output->arena, "standalone/%s", name));
    Text text = output_script();
    text_append_bytes(&text, file->contents, file->size);
    output_add(output, arena_format(&output->arena, "xenolith/%s", name), &text);
}

void host_guards_write(Output *output, const Title *title, const Binary *binary)
{
    const Config *entry = title->items->config;
    write_unkept_registers(output, title);
    if (entry->standalone || entry->runtime == RUNTIME_REXGLUE) {
        write_function_list(output, binary->program);
    }
    if (entry->runtime == RUNTIME_REXGLUE && binary == title->items) {
        write_script(output, "check_overrides.cmake");
        write_script(output, "override_rules.cmake");
    }
}
