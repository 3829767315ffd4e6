/* The settings for one binary, whichever way they were written. Plain data; entries keep the
 * place they came from, for messages. Paths are ready to open. */
#pragma once
#include "base/diagnostics.h"
#include "ppc/registers.h"

typedef enum { LANGUAGE_CPP, LANGUAGE_C } Language;

typedef struct {
    uint32_t address;
    uint32_t size;    /* 0: analysis finds the end */
    uint32_t parent;  /* Non-zero for a chunk: the function this range belongs to */
    const char *name; /* An identifier, or null */
    bool shares_registers;
    Location location;
} ConfigFunction;

typedef struct {
    uint32_t address; /* Of the bctr, or of an instruction shortly before it */
    Uint32Array targets;
    Location location;
} ConfigSwitchTable;

/* Bytes that are not code: `size` of them from `address`, or, where `address` is 0, from every
 * place outside a function that holds `word`. */
typedef struct {
    uint32_t address, word, size;
    Location location;
} ConfigDataRange;

typedef enum { HOOK_CONTINUE, HOOK_RETURN, HOOK_JUMP } HookAction;

typedef struct {
    HookAction action;
    uint32_t jump_address;
} HookOutcome;

typedef enum {
    HOOK_REGISTER,  /* PPCRegister: r, f, ctr, reserved */
    HOOK_VECTOR,    /* PPCVRegister */
    HOOK_CONDITION, /* PPCCRRegister */
    HOOK_XER,
    HOOK_FPSCR,
    HOOK_CONTEXT,
    HOOK_BASE,
} HookArgumentKind;

typedef struct {
    HookArgumentKind kind;
    const char *member;    /* Of PPCContext: "r3", "cr6", "xer"; null for the context and base */
    RegisterSet registers; /* What the hook can read and write through it */
} HookArgument;

/* A host function called in the middle of a guest function. */
typedef struct {
    uint32_t address;
    const char *name; /* An identifier */
    ARRAY(HookArgument) arguments;
    bool after_instruction;
    bool returns_bool; /* Otherwise it returns nothing, and `on_true` is what always happens */
    bool has_c_linkage;
    HookOutcome on_true, on_false;
    Location location;
} ConfigHook;

/* A guest function that the hook sources mention or `hookable` lists. */
typedef struct {
    const char *name; /* Without "__imp__" */
    bool
        must_exist; /* It is listed, defined or has the sub_ form; else just a word that was seen */
    Location location;
} ConfigMention;

typedef struct {
    bool fast_multiply_add, fast_dot_product, fast_estimate;
} ConfigVectorMath;

typedef struct {
    uint32_t max_jump_extension, data_region_threshold, large_function_threshold;
    uint32_t max_jump_table_entries, max_discovery_passes, max_blocks_per_function;
    Uint32Array exception_handlers;
} ConfigAnalysis;

typedef struct {
    const char *path; /* Of the configuration; null for a bare executable */
    const char *executable_path;
    const char *map_path; /* A linker map, or null */
    const char *output_folder;
    Language language;
    bool sealed;
    bool disassembly_comments;
    uint32_t max_file_size;

    /* The registers that an open build need not keep in the context, from the *_as_local flags
     * and skip_lr. */
    RegisterSet local_registers;
    bool skip_msr;
    uint32_t dcbz_size;
    ConfigVectorMath vector_math;

    uint32_t setjmp_address, longjmp_address; /* 0: found by shape */
    ConfigAnalysis analysis;
    /* Each is sorted by address. */
    ARRAY(ConfigFunction) functions;
    ARRAY(ConfigSwitchTable) switch_tables;
    ARRAY(ConfigDataRange) data_ranges;
    ARRAY(ConfigHook) hooks;

    ARRAY(ConfigMention) mentions;   /* Sorted by name, each once; see config_find_mention */
    RegisterSet mentioned_registers; /* Context members that the hook sources name */
} Config;

/* The defaults for a bare executable, which is built sealed. */
Config config_for_executable(const char *executable_path);

/* Reads a configuration with the files it refers to, hook sources included. Opens no executable. */
bool config_load(Arena *arena, const char *path, Config *config, Diagnostics *diagnostics);

/* Null if host code never names it. */
const ConfigMention *config_find_mention(const Config *config, const char *name);
