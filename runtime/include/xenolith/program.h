/* What generated code tells a runtime about the program, and the handlers it calls. */
#pragma once
#include "../ppc_context.h"
#include "code_watch.h"

typedef struct {
    const char *library;
    const char *name; /* "DbgPrint", or "ordinal_123" where the name is unknown */
    uint32_t ordinal;
    uint32_t record_address; /* The word that the loader must fill */
    uint32_t thunk_address;  /* 0 for a variable */
    /* What the weak default of the import calls. While null, a call stops the program. */
    PPCFunc *binding;
} XenolithImport;

typedef struct {
    const char *name;
    uint32_t address, size;
    bool executable, writable;
} XenolithSection;

typedef struct {
    uint32_t ordinal, address;
    const char *name; /* Empty if it has none */
} XenolithExport;

/* One binary of the title. */
typedef struct {
    const struct XenolithProgram *program;
    const char *guest_path; /* In lower case, with slashes and no device */
    /* Guest memory while the binary is loaded, and otherwise null. Setting it lets indirect calls
     * from the other binaries find this one's function table. */
    uint8_t *volatile base;
} XenolithModule;

typedef struct XenolithProgram {
    const char *name; /* Of the executable, without its folder */
    bool is_library;
    uint32_t image_base, image_size, code_base, code_size;
    uint32_t entry_point, stack_size;
    uint32_t tls_slot_count, tls_data_address, tls_data_size, tls_raw_data_size;
    const PPCFuncMapping *functions; /* Sorted; ends at guest address 0 */
    XenolithImport *imports;
    uint32_t import_count;
    const XenolithSection *sections;
    uint32_t section_count;
    const XenolithExport *exports;
    uint32_t export_count;
    XenolithModule *modules; /* Only in the entry point's: itself, then each of [[modules]] */
    uint32_t module_count;
    bool folds_constants;           /* Its code may have values from read-only sections built in */
    uint32_t table_base;            /* Of the function table */
    const XlCodeRange *code_ranges; /* Sorted */
    uint32_t code_range_count;
    const XenolithSection *resources; /* Of the XEX header; ends at a null name */
    bool is_sealed;
    bool opens_data;         /* Host code may write to its read-only data */
    uint64_t kept_registers; /* In the context: a bit for each of r0 to r31, and then for LR */
} XenolithProgram;

/* Defined in ppc_func_mapping.cpp. */
XL_EXTERN_C const XenolithProgram xenolith_program;

/* Ports put functions of their own at invented addresses behind the code. There is less room for
 * those where another binary may lie soon after the table. */
#define XL_SPARE_CODE 0x100000
#define XL_SPARE_CODE_WITH_MODULES 0x10000

/* The bytes of guest addresses that a function table covers. */
XL_INLINE uint32_t xl_table_span(const XenolithProgram *program)
{
    return program->code_size +
           (xenolith_program.module_count > 1 ? XL_SPARE_CODE_WITH_MODULES : XL_SPARE_CODE);
}

/* From the live table of whichever loaded binary has its code there; null if there is none. */
XL_EXTERN_C PPCFunc *xenolith_find_function(uint32_t address);

/* The handlers have weak defaults in support/, which host code may replace. */

/* Prints "xenolith: " and the message to standard error, traps if a debugger is attached, and exits
 * with status 1. */
XL_EXTERN_C XL_NORETURN XL_PRINTF(1) void xenolith_stop(const char *format, ...);

/* Exits at once. Other guest threads are still running, so no destructor may. */
XL_EXTERN_C XL_NORETURN void xl_end_process(int status);

/* Says which context this thread's guest code runs on from now, and returns the one before. */
XL_EXTERN_C PPCContext *xl_enter_context(PPCContext *context);

/* Lists the functions that this thread is in on standard error, innermost first, and then the
 * registers. The runtime library has one; the default prints nothing. */
XL_EXTERN_C void xenolith_print_backtrace(void);

/* `twi 31,r0,SERVICE` always traps, and asks the debugger for a service. */
enum {
    XL_DEBUG_TRAP = 0x0FE00000,
    XL_DEBUG_PRINT = 20,
    XL_DEBUG_BREAK = 22,
    XL_DEBUG_LOAD_SYMBOLS = 23,
    XL_DEBUG_UNLOAD_SYMBOLS = 24,
    XL_DEBUG_NOTIFY = 25,
    XL_DEBUG_PRINT_ALWAYS = 26,
};

/* A trap whose condition held. `word` is the instruction. Returning resumes the guest. */
XL_EXTERN_C void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address, uint32_t word);

/* sc or a privileged instruction. The registers it reads and writes are in the context. */
XL_EXTERN_C void xenolith_system_instruction(PPCContext *context, uint8_t *base, uint32_t address,
                                             uint32_t word);

/* The table has no function for an indirect branch from `address`. Returns one, or stops. */
XL_EXTERN_C PPCFunc *xenolith_missing_function(uint32_t target, uint32_t address);

/* The guest, which was to return to `link` with `stack_pointer`, goes on at the context's r1 and LR
 * instead. Returns when it comes back. The runtime library has one; the default stops. */
XL_EXTERN_C void xenolith_switch_fiber(PPCContext *context, uint8_t *base, uint32_t stack_pointer,
                                       uint32_t link);

/* The body of each import's weak default. */
XL_EXTERN_C void xenolith_call_import(PPCContext *context, uint8_t *base,
                                      const XenolithImport *import);
