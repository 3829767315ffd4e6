#include "config/registers.h"

#include <ctype.h>

#include "ppc/convention.h"

const ContextMember context_members[] = {
    {"r", 32, PPC_R0, 1, true, HOOK_REGISTER},
    {"f", 32, PPC_F0, 1, true, HOOK_REGISTER},
    {"v", 128, PPC_V0, 1, true, HOOK_VECTOR},
    {"cr", 8, PPC_CR0, 4, true, HOOK_CONDITION},
    {"ctr", 0, PPC_CTR, 1, true, HOOK_REGISTER},
    {"xer", 0, PPC_CA, 4, true, HOOK_XER},
    {"reserved", 0, PPC_RESERVED_ADDRESS, 2, true, HOOK_REGISTER},
    {"fpscr", 0, 0, 0, true, HOOK_FPSCR},
    {"lr", 0, PPC_LR, 1, false, 0},
    {"reserved_address", 0, PPC_RESERVED_ADDRESS, 2, false, 0},
    {"vscr_sat", 0, PPC_SATURATED, 1, false, 0},
    {0},
};

/* UINT32_MAX unless the text is a short decimal number without leading zeros. */
static uint32_t member_number(const char *digits)
{
    size_t length = strlen(digits);
    if (length == 0 || length > 3 || (length > 1 && digits[0] == '0')) {
        return UINT32_MAX;
    }
    uint32_t number = 0;
    for (; *digits; digits++) {
        if (!isdigit((unsigned char)*digits)) {
            return UINT32_MAX;
        }
        number = number * 10 + (uint32_t)(*digits - '0');
    }
    return number;
}

const ContextMember *context_find_member(const char *word, uint32_t *number)
{
    for (const ContextMember *member = context_members; member->name; member++) {
        if (member->name[0] != word[0] || !string_starts_with(word, member->name)) {
            continue;
        }
        const char *rest = word + strlen(member->name);
        *number = member->run_length ? member_number(rest) : 0;
        if (member->run_length ? *number < member->run_length : !*rest) {
            return member;
        }
    }
    return NULL;
}

RegisterSet context_member_registers(const ContextMember *member, uint32_t number, uint32_t count)
{
    RegisterSet registers = {0};
    for (uint32_t i = 0; i < count * member->width; i++) {
        registers_add(&registers, member->first + number * member->width + i);
    }
    return registers;
}

RegisterSet config_kept_registers(const Config *config)
{
    RegisterSet kept;
    if (config->sealed) {
        kept = registers_union(ARGUMENT_REGISTERS, STACK_AND_LINK);
        registers_add(&kept, PPC_R(2));
        registers_add(&kept, PPC_R(13));
    } else {
        kept = registers_without(ALL_REGISTERS, config->local_registers);
        registers_remove(&kept, PPC_SATURATED); /* XenonRecomp's context has no such bit. */
    }
    return registers_union(kept, config->mentioned_registers);
}

/* "r31", "r14-r31" or "all". */
static bool parse_entry(Arena *arena, const char *entry, RegisterSet *registers)
{
    if (strcmp(entry, "all") == 0) {
        *registers = ALL_REGISTERS;
        return true;
    }
    size_t length = strcspn(entry, "-");
    uint32_t first, last;
    const ContextMember *member =
        context_find_member(arena_substring(arena, entry, length), &first);
    if (!member ||
        context_find_member(entry[length] ? entry + length + 1 : entry, &last) != member ||
        last < first) {
        return false;
    }
    *registers = context_member_registers(member, first, last - first + 1);
    return true;
}

void registers_read_listed(Table *table)
{
    Reader *reader = table->reader;
    const TomlValue *entries = table_array(table, "hook_registers");
    ARRAY_FOR_EACH(entry, entries) {
        RegisterSet registers;
        if (!value_expect(reader, entry, TOML_STRING)) {
            continue;
        }
        if (parse_entry(reader->arena, entry->string, &registers)) {
            registers_grow(&reader->hook_registers, registers);
            continue;
        }
        diagnose_error(reader->diagnostics, entry->location, "'%s' names no registers",
                       entry->string);
        diagnose_hint(reader->diagnostics, "write a member of PPCContext such as \"r31\" or "
                                           "\"cr6\", a range such as \"f14-f31\", or \"all\"");
    }
}
