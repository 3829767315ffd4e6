/* Puts the program into guest memory: its image, its function table and its imports. */
#include "loader.h"

#include "../host/host.h"
#include "../memory/address_space.h"
#include "../memory/protection.h"
#include "crash.h"
#include "modules.h"

uint8_t *xl_base;
XenolithOptions xl_options;

/* clang-format off */
#define FAMILIES(X)                                                                          \
    X(apc) X(directory) X(file) X(file_information) X(format) X(lock) X(memory) X(module)    \
    X(object) X(path) X(pool) X(port) X(setting) X(signal) X(slot) X(suspension) X(system)   \
    X(text) X(thread) X(time) X(wait)
/* clang-format on */
#define DECLARE_FAMILY(family) extern const KernelExport xl_##family##_exports[];
#define LIST_FAMILY(family) xl_##family##_exports,
FAMILIES(DECLARE_FAMILY)

static uint64_t table_size(const XenolithProgram *program)
{
    return 2 * (uint64_t)xl_table_span(program);
}

PPCFunc *xl_function_at(Address address, Address site)
{
    PPCFunc *function = xenolith_find_function(address);
    return function ? function : xenolith_missing_function(address, site);
}

static bool has_table_after_image(const XenolithProgram *program)
{
    return program->table_base == program->image_base + program->image_size;
}

static void claim_memory(const XenolithProgram *program, Address address, uint64_t length)
{
    uint64_t start = address & -(uint32_t)SMALL_PAGE, end = round_up(address + length, SMALL_PAGE);
    if (!start || end > PHYSICAL_LARGE_VIEW) {
        xenolith_stop("%s lies at 0x%08X, but an image and its function table must lie between "
                      "0x%X and 0x%X",
                      program->name, program->image_base, SMALL_PAGE, PHYSICAL_LARGE_VIEW);
    }
    uint32_t size = (uint32_t)(end - start);
    if (!xl_reserve((ReservationRequest){start, end, size, SMALL_PAGE, PAGE_READWRITE, false})) {
        xenolith_stop("%s and its function table need 0x%08X to 0x%08X, which is in use",
                      program->name, (Address)start, (Address)end);
    }
    xl_protect((Address)start, size, PAGE_READWRITE);
}

void xl_unload_program(const XenolithProgram *program)
{
    xl_unwatch_program(program);
    xl_release(program->image_base & -(uint32_t)SMALL_PAGE);
    if (!has_table_after_image(program)) {
        xl_release(program->table_base);
    }
}

static void load_image(const XenolithProgram *program, const uint8_t *image, size_t image_size)
{
    if (image_size > program->image_size) {
        xenolith_stop("the image given is larger than that of %s", program->name);
    }
    if (has_table_after_image(program)) {
        claim_memory(program, program->image_base, program->image_size + table_size(program));
    } else {
        claim_memory(program, program->image_base, program->image_size);
        claim_memory(program, program->table_base, table_size(program));
    }
    if (image_size) {
        memcpy(host_pointer(program->image_base), image, image_size);
    }
    PPCFunc **table = host_pointer(program->table_base);
    for (const PPCFuncMapping *entry = program->functions; entry->guest; entry++) {
        if (entry->guest - program->code_base < table_size(program) / 2) {
            table[(entry->guest - program->code_base) / 4] = entry->host;
        }
    }
}

/* Generated code may have constants from these sections built in, so a write must not pass. */
static void protect_sections(const XenolithProgram *program)
{
    for (int writable = false; writable <= true; writable++) {
        for (uint32_t index = 0; index < program->section_count; index++) {
            const XenolithSection *section = &program->sections[index];
            if (section->writable == writable && section->size) {
                xl_protect(section->address, section->size,
                           writable ? PAGE_READWRITE : PAGE_READONLY);
            }
        }
    }
    xl_protect(program->table_base, 1, PAGE_READWRITE);
}

PageContents xl_page_contents(const XenolithProgram *program, Address page)
{
    bool has_section = false, has_code = false, is_writable = false;
    for (uint32_t index = 0; index < program->section_count; index++) {
        const XenolithSection *section = &program->sections[index];
        if (section->size && section->address / SMALL_PAGE <= page / SMALL_PAGE &&
            page / SMALL_PAGE <= (section->address + section->size - 1) / SMALL_PAGE) {
            has_section = true;
            has_code |= section->executable;
            is_writable |= section->writable;
        }
    }
    return (PageContents){has_code, has_section && !is_writable};
}

const XenolithProgram *xl_read_only_owner(Address page)
{
    for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
        const XenolithModule *module = &xenolith_program.modules[index];
        if (module->base && xl_page_contents(module->program, page).is_read_only) {
            return module->program;
        }
    }
    return NULL;
}

bool xl_is_system_library(const char *name)
{
    return xl_same_name(name, "xboxkrnl.exe") || xl_same_name(name, "xam.xex");
}

static const KernelExport *find_export(const XenolithImport *import)
{
    static const KernelExport *const families[] = {FAMILIES(LIST_FAMILY)};
    if (!xl_is_system_library(import->library)) {
        return NULL;
    }
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        for (const KernelExport *entry = families[family]; entry->name; entry++) {
            if (strcmp(entry->name, import->name) == 0) {
                return entry;
            }
        }
    }
    return NULL;
}

/* Every binary that imports a variable gets the same one. */
typedef struct Variable {
    const XenolithImport *import;
    Address address;
    bool is_missing; /* Its address faults, so that its first use can be named */
    struct Variable *next;
} Variable;

static Variable *_Atomic variables; /* Only one binary is loaded at a time */

static Address kernel_variable(const XenolithImport *import)
{
    for (const Variable *known = variables; known; known = known->next) {
        if (known->import->ordinal == import->ordinal &&
            xl_same_name(known->import->library, import->library)) {
            return known->address;
        }
    }
    const KernelExport *entry = find_export(import);
    bool is_missing = !entry || !entry->create_variable;
    ReservationRequest stand_in = {STACKS_START, DEVICES_START, LARGE_PAGE, LARGE_PAGE, 0, true};
    Variable *variable = xl_allocated(malloc(sizeof *variable));
    *variable = (Variable){import, is_missing ? xl_reserve(stand_in) : entry->create_variable(),
                           is_missing, variables};
    variables = variable;
    return variable->address;
}

const XenolithImport *xl_missing_variable_at(Address address)
{
    for (const Variable *known = variables; known; known = known->next) {
        if (known->is_missing && address - known->address < LARGE_PAGE) {
            return known->import;
        }
    }
    return NULL;
}

static void bind_function(XenolithImport *import)
{
    const KernelExport *entry = find_export(import);
    if (import->thunk_address && !import->binding) {
        import->binding = entry ? entry->function : xl_module_function(import);
    }
}

static void fill_record(const XenolithImport *import)
{
    Address address = import->thunk_address ? import->thunk_address : xl_module_export(import);
    if (import->record_address) {
        store32(import->record_address, address ? address : kernel_variable(import));
    }
}

void xl_load_program(XenolithModule *module, const uint8_t *image, size_t image_size)
{
    const XenolithProgram *program = module->program;
    load_image(program, image, image_size);
    for (uint32_t index = 0; index < program->import_count; index++) {
        fill_record(&program->imports[index]);
    }
    protect_sections(program);
    xl_watch_writable_code(program);
    module->base = xl_base;
}

uint8_t *xenolith_start(const XenolithOptions *options)
{
    if (xl_base) {
        xenolith_stop("xenolith_start was called twice");
    }
    xl_options = *options;
    xl_host_use_binary_output();
    xl_host_allow_many_files();
    xl_base = xl_map_address_space();
    /* The linker keeps one binary's default of an import that several have, loaded or not. */
    for (uint32_t number = 0; number < xenolith_program.module_count; number++) {
        const XenolithProgram *program = xenolith_program.modules[number].program;
        for (uint32_t index = 0; index < program->import_count; index++) {
            bind_function(&program->imports[index]);
        }
    }
    xl_install_crash_report(); /* Writable code puts its own handler in front. */
    xl_load_program(xenolith_program.modules, options->image, options->image_size);
    return xl_base;
}
