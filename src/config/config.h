/* The settings for one binary, whichever way they were written. Plain data; entries keep the
 * place they came from, for messages. Paths are ready to open. */
#pragma once
#include "base/map.h"
#include "image/image.h"
#include "ppc/registers.h"

typedef enum { LANGUAGE_CPP, LANGUAGE_C } Language;

typedef enum {
    DIALECT_NONE, /* A bare executable */
    DIALECT_XENONRECOMP,
    DIALECT_REXGLUE_FLAT,
    DIALECT_REXGLUE_MANIFEST,
} ConfigDialect;

/* What the generated code links against. */
typedef enum { RUNTIME_XENOLITH, RUNTIME_REXGLUE } ConfigRuntime;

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

/* Only hooks that are declared in source take anything but references. */
typedef enum {
    HOOK_BY_REFERENCE,
    HOOK_AS_U32,
    HOOK_AS_U64,
    HOOK_AS_F64,
    HOOK_AS_VECTOR,
    HOOK_AS_POINTER,        /* The host address of the guest address in the register; null for 0 */
    HOOK_AS_MAPPED_POINTER, /* The ReXGlue SDK's pair of both */
} HookPassing;

typedef struct {
    HookArgumentKind kind;
    HookPassing passing;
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
    bool must_exist;  /* It is listed or has the sub_ form; else just a word that was seen */
    Location location;
    bool is_only_defined; /* It is seen once, where an override would be named */
    Location override;    /* Where a hook source overrides it, if one does */
} ConfigMention;

/* A guest routine that a host one replaces: an entry of [shim] or [rexcrt]. */
typedef struct {
    uint32_t address;
    const char *name;   /* "memcpy" */
    const char *symbol; /* "rexshim_memcpy" or "rexcrt_memcpy" */
    Location location;
} ConfigShim;

/* A load or store that reaches device registers. */
typedef struct {
    uint32_t address;
    const char *device; /* "gpu" or "apu" */
    bool is_write;
    Location location;
} ConfigDeviceAccess;

/* Where XenonRecomp was told that a save or restore ladder starts. We only check it. */
typedef struct {
    uint32_t address;
    const char *key;
    uint32_t first_words[2]; /* What must be there; the second may be 0 */
    Location location;
} ConfigLadder;

/* The keys of [vector_math]. A VMX128 form follows its plain one. */
typedef enum {
    FAST_VMADDFP,
    FAST_VNMSUBFP,
    FAST_VMSUM3FP,
    FAST_VMSUM4FP,
    FAST_VREFP,
    FAST_VRSQRTEFP,
    FAST_VEXPTEFP,
    FAST_FRES,
    FAST_FRSQRTE,
    FAST_VADDFP,
    FAST_VSUBFP,
    FAST_VMAXFP,
    FAST_VMINFP,
    FAST_INSTRUCTION_COUNT
} FastInstruction;

const char *config_fast_instruction_name(FastInstruction instruction);

typedef struct {
    bool fast[FAST_INSTRUCTION_COUNT];
} ConfigVectorMath;

typedef struct {
    uint32_t max_jump_extension, data_region_threshold, large_function_threshold;
    uint32_t max_jump_table_entries, max_discovery_passes, max_blocks_per_function;
    Uint32Array exception_handlers; /* Sorted */
    Uint32Array indirect_calls;     /* Sorted; each bctr here is known not to be a switch */
} ConfigAnalysis;

/* The bounds of `max_file_size`. */
enum { SMALLEST_FILE_SIZE = 1 << 16, LARGEST_FILE_SIZE = 1 << 26 };

/* Where the plain paths and addresses of a Config were written. */
typedef struct {
    Map indices; /* By the address, or by the path's key */
    ARRAY(Location) locations;
} ConfigOrigins;

typedef struct Config {
    ConfigDialect dialect;
    const char *path; /* Of the configuration; null for a bare executable */
    const char *executable_path;
    const char *map_path;     /* A linker map, or null */
    const char *patch_path;   /* A title update, or null */
    const char *patched_path; /* Where the updated executable is to be written, or null */
    const char *profile_path; /* Or null */
    bool records_profile;     /* The program then writes that file, and nothing reads it */
    const char *image_hash;   /* Of the version that the addresses are for, or null */
    Location image_hash_location;
    const char *output_folder;
    const char *template_folder; /* Or null */
    const char *game_root;       /* The project's; null for a bare executable */
    /* The CMake project that `run` builds in its cache, or null. It never runs codegen itself. */
    const char *run_folder;
    /* What stands for the configuration's own folder in the paths of all output, or null. */
    const char *output_root;

    const char *project_name; /* An identifier; in XenonRecomp's dialect it may be null */
    const char *target_name;  /* What --target calls this binary */
    const char *guest_path;   /* By which the guest loads a module, or null */
    /* The same in lower case, with slashes and no device. */
    const char *plain_guest_path;
    bool is_library;

    ConfigRuntime runtime;
    const char *sdk_version; /* As written; null if it is absent or empty */
    Location sdk_version_location;
    uint32_t file_count; /* Of function files; 0: as many as max_file_size needs */
    bool generate_exception_handlers;
    Language language;
    bool sealed;
    bool is_for_development; /* Only what a profile has seen is compiled with optimisation */
    bool folds_constants;    /* Read-only data is taken never to change */
    bool fast_setjmp;        /* Its buffer may lack what was set beyond an indirect call */
    bool exact_float_status; /* Every float operation works out all of FPSCR */
    bool standalone; /* The folder also gets our runtime library, the image and a main function */
    bool disassembly_comments;
    uint32_t max_file_size;

    /* The registers that an open build need not keep in the context, from the *_as_local flags
     * and skip_lr. */
    RegisterSet local_registers;
    bool skip_msr;
    uint32_t dcbz_size;
    ConfigVectorMath vector_math;

    uint32_t function_table_base;             /* 0: codegen chooses */
    uint32_t setjmp_address, longjmp_address; /* 0: found by shape */
    ConfigAnalysis analysis;
    /* Each is sorted by address. */
    ARRAY(ConfigFunction) functions;
    ARRAY(ConfigSwitchTable) switch_tables;
    ARRAY(ConfigDataRange) data_ranges;
    ARRAY(ConfigHook) hooks;
    ARRAY(ConfigShim) shims;
    ARRAY(ConfigDeviceAccess) device_accesses;
    ARRAY(ConfigLadder) ladders;
    /* With several binaries: the entries that belong to whichever image holds their address.
     * config_for_image adds them to the lists above. */
    const struct Config *shared;

    ARRAY(ConfigMention) mentions;   /* Sorted by name, each once; see config_find_mention */
    RegisterSet mentioned_registers; /* What the hook sources name or `hook_registers` lists */
    bool has_host_code;              /* There are hook sources, hooks or hookable names */

    /* Every file that the settings came from or name, hook sources and templates included. */
    StringArray input_files;
    StringArray hook_files;       /* Those of them that are hook sources */
    StringArray hook_folders;     /* Where a new file would be one more */
    const ConfigOrigins *origins; /* Null for a bare executable */
} Config;

/* All that one configuration describes. */
typedef struct {
    const char *game_root;
    ARRAY(Config) binaries; /* The entry point, then the modules */
} ConfigProject;

/* A key that puts registers into `local_registers`. */
typedef struct {
    const char *key, *long_key; /* The second is ReXGlue's early spelling */
    struct {
        PpcRegister first;
        uint32_t count;
    } ranges[4];
} RegisterFlag;

enum { REGISTER_FLAG_COUNT = 7 };
extern const RegisterFlag config_register_flags[REGISTER_FLAG_COUNT];
bool config_has_flag(const Config *config, const RegisterFlag *flag);

/* The defaults for a bare executable, which is built sealed. */
Config config_for_executable(const char *executable_path);
ConfigProject config_project_for_executable(Arena *arena, const char *executable_path);
/* Gives such a project these files as its hook sources. With any, it folds no constants. */
bool config_scan_for_executable(Arena *arena, StringArray sources, ConfigProject *project,
                                Diagnostics *diagnostics);

/* Reads a configuration with the files it refers to, hook sources included. Opens no executable. */
bool config_load_project(Arena *arena, const char *path, ConfigProject *project,
                         Diagnostics *diagnostics);
/* The same, with further hook sources. */
bool config_load_with_sources(Arena *arena, const char *path, StringArray sources,
                              ConfigProject *project, Diagnostics *diagnostics);
/* As config_load_project, as if the file held `text`. */
bool config_parse_project(Arena *arena, const char *path, Bytes text, ConfigProject *project,
                          Diagnostics *diagnostics);

/* Opens the build to every override and register, so that no hook has to ask for one. */
void config_for_development(Config *config);
/* Moves the output folder to where it would be if the configuration lay in `root`. */
void config_move_output(Arena *arena, Config *config, const char *root);

/* Whether it is an input of any binary. */
bool config_reads_file(const ConfigProject *project, const char *path);

/* The line that gave one of the settings, or else just the configuration. */
Location config_locate_path(const Config *config, const char *path);
Location config_locate_address(const Config *config, uint32_t address);

/* The only *_manifest.toml in a folder, or else its only .toml. Null, with an error, otherwise. */
const char *config_find_manifest(Arena *arena, const char *folder, Diagnostics *diagnostics);

/* The binary with that target name. Null, with an error, if there is none. */
const Config *config_find_target(const ConfigProject *project, const char *name,
                                 Diagnostics *diagnostics);

/* The binary as the settings describe it. Null after an error. A title update is always applied
 * afresh, so no stale file is used; `patched` gets the resulting file, and is empty without one. */
const Image *config_load_image(Arena *arena, const Config *config, Bytes *patched,
                               Diagnostics *diagnostics);

/* The settings completed and checked against the binary's image, ready for analysis. */
const Config *config_for_image(Arena *arena, const Config *config, const Image *image,
                               Diagnostics *diagnostics);

/* Adds an error for each shared entry that lies in none of the images, one for each binary. */
void config_check_shared(const ConfigProject *project, const Image *const *images,
                         Diagnostics *diagnostics);

/* Adds an error for each setting that is understood but that code generation cannot honour. */
bool config_check_supported(const Config *config, Diagnostics *diagnostics);

/* Null if host code never names it. */
const ConfigMention *config_find_mention(const Config *config, const char *name);
