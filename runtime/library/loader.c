/* Puts the program into guest memory: its image, its function table and its imports. */
#include "loader.h"

#include <strings.h>

#include "address_space.h"
#include "crash.h"

uint8_t *xl_base;
XenolithOptions xl_options;

#define FAMILIES(X)                                                                               \
    X(directory)                                                                                  \
    X(file)                                                                                       \
    X(file_information) X(format) X(lock) X(memory) X(object) X(path) X(signal) X(system) X(text) \
        X(thread) X(time) X(wait)
#define DECLARE_FAMILY(family) extern const KernelExport xl_##family##_exports[];
#define LIST_FAMILY(family) xl_##family##_exports,
FAMILIES(DECLARE_FAMILY)

/* Ports put functions of their own at invented addresses behind the code. Generated code looks
 * this far. */
enum { SPARE_CODE_SIZE = 0x100000 };

static uint64_t table_size(void)
{
    return 2 * ((uint64_t)xenolith_program.code_size + SPARE_CODE_SIZE);
}

/* Where PPC_LOOKUP_FUNC looks; null for an address that the table does not cover. */
static PPCFunc **table_slot(Address address)
{
    const XenolithProgram *program = &xenolith_program;
    uint64_t offset = 2 * (uint64_t)(address - program->code_base);
    return address % 4 == 0 && offset < table_size()
               ? (PPCFunc **)(xl_base + program->image_base + program->image_size + offset)
               : NULL;
}

PPCFunc *xl_function_at(Address address, Address site)
{
    PPCFunc **slot = table_slot(address);
    return slot && *slot ? *slot : xenolith_missing_function(address, site);
}

static void load_image(void)
{
    const XenolithProgram *program = &xenolith_program;
    uint64_t start = program->image_base & -(uint32_t)SMALL_PAGE;
    uint64_t end = round_up(program->image_base + table_size() + program->image_size, SMALL_PAGE);
    if (xl_options.image_size > program->image_size) {
        xenolith_stop("the image given is larger than that of %s", program->name);
    }
    if (!start || end > PHYSICAL_LARGE_VIEW) {
        xenolith_stop("%s lies at 0x%08X, but an image and its function table must lie between "
                      "0x%X and 0x%X",
                      program->name, program->image_base, SMALL_PAGE, PHYSICAL_LARGE_VIEW);
    }
    uint32_t size = (uint32_t)(end - start);
    xl_reserve((ReservationRequest){start, end, size, SMALL_PAGE, PAGE_READWRITE, false});
    xl_protect((Address)start, size, PAGE_READWRITE);
    if (xl_options.image_size) {
        memcpy(host_pointer(program->image_base), xl_options.image, xl_options.image_size);
    }
    for (const PPCFuncMapping *entry = program->functions; entry->guest; entry++) {
        PPCFunc **slot = table_slot((Address)entry->guest);
        if (slot) {
            *slot = entry->host;
        }
    }
}

/* Generated code may have constants from these sections built in, so a write must not pass. */
static void protect_sections(void)
{
    const XenolithProgram *program = &xenolith_program;
    for (int writable = false; writable <= true; writable++) {
        for (uint32_t index = 0; index < program->section_count; index++) {
            const XenolithSection *section = &program->sections[index];
            if (section->writable == writable && section->size) {
                xl_protect(section->address, section->size,
                           writable ? PAGE_READWRITE : PAGE_READONLY);
            }
        }
    }
    xl_protect(program->image_base + program->image_size, 1, PAGE_READWRITE);
}

static const KernelExport *find_export(const XenolithImport *import)
{
    static const KernelExport *const families[] = {FAMILIES(LIST_FAMILY)};
    if (strcasecmp(import->library, "xboxkrnl.exe") != 0 &&
        strcasecmp(import->library, "xam.xex") != 0) {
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

/* A variable that we lack gets an address that faults, so that its first use can be named. */
static Address reserve_missing_variable(void)
{
    return xl_reserve(
        (ReservationRequest){STACKS_START, DEVICES_START, LARGE_PAGE, LARGE_PAGE, 0, true});
}

const XenolithImport *xl_missing_variable_at(Address address)
{
    for (uint32_t index = 0; index < xenolith_program.import_count; index++) {
        const XenolithImport *import = &xenolith_program.imports[index];
        Address variable = import->thunk_address ? 0 : load32(import->record_address);
        if (variable >= STACKS_START && address - variable < LARGE_PAGE) {
            return import;
        }
    }
    return NULL;
}

static void bind_import(XenolithImport *import)
{
    const KernelExport *entry = find_export(import);
    Address address = import->thunk_address;
    if (!address) {
        address =
            entry && entry->create_variable ? entry->create_variable() : reserve_missing_variable();
    } else if (entry && !import->binding) {
        import->binding = entry->function;
    }
    if (import->record_address) {
        store32(import->record_address, address);
    }
}

uint8_t *xenolith_start(const XenolithOptions *options)
{
    if (xl_base) {
        xenolith_stop("xenolith_start was called twice");
    }
    xl_options = *options;
    xl_base = xl_map_address_space();
    load_image();
    for (uint32_t index = 0; index < xenolith_program.import_count; index++) {
        bind_import(&xenolith_program.imports[index]);
    }
    protect_sections();
    xl_install_crash_report();
    return xl_base;
}
