/* The members of PPCContext that hold registers, and which of them a build keeps for host code. */
#pragma once
#include "config/reader.h"

/* A member, or a numbered run of them. */
typedef struct {
    const char *name;
    uint32_t run_length; /* 0 if the name takes no number */
    PpcRegister first;
    uint32_t width; /* In tracked registers */
    bool is_argument;
    HookArgumentKind kind;
} ContextMember;

/* Ends at a null name. */
extern const ContextMember context_members[];

/* Null if the word, such as "r31" or "xer", is none. `number` is its place in the run. */
const ContextMember *context_find_member(const char *word, uint32_t *number);

/* The tracked registers behind `count` members of the run. */
RegisterSet context_member_registers(const ContextMember *member, uint32_t number, uint32_t count);

/* Those that are current in the context whenever host code runs. */
RegisterSet config_kept_registers(const Config *config);

/* Adds what `hook_registers` lists to those of the reader. */
void registers_read_listed(Table *table);
