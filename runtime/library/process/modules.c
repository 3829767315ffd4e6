#include "modules.h"

#include "../files/paths.h"
#include "../memory/address_space.h"
#include "../threads/guest_threads.h"
#include "loader.h"
#include "system.h"

/* LDR_DATA_TABLE_ENTRY, whose address is a module's handle. */
enum { IMAGE_BASE = 0x1C, IMAGE_SIZE = 0x38, ENTRY_POINT = 0x3C, LOAD_COUNT = 0x40, HEADER = 0x58 };
enum { ENTRY_SIZE = 0x80, PROCESS_DETACH = 0, PROCESS_ATTACH = 1 };

/* Entry points run under it, and may load further modules. */
static HostLock loader_lock = HOST_LOCK_INITIALIZER;
static Address first_handle; /* Needs the objects locked */

static Address handle_of(const XenolithModule *module)
{
    xl_lock_objects();
    if (!first_handle) {
        first_handle = xenolith_allocate(ENTRY_SIZE * xenolith_program.module_count);
        for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
            const XenolithProgram *program = xenolith_program.modules[index].program;
            Address entry = first_handle + index * ENTRY_SIZE;
            store32(entry + IMAGE_BASE, program->image_base);
            store32(entry + IMAGE_SIZE, program->image_size);
            store32(entry + ENTRY_POINT, program->entry_point);
        }
        store32(first_handle + HEADER, xl_executable_header());
    }
    xl_unlock_objects();
    return first_handle + (uint32_t)(module - xenolith_program.modules) * ENTRY_SIZE;
}

/* Null unless it is that of a loaded module. A null handle means the executable. */
static XenolithModule *module_of(Address handle)
{
    uint32_t offset = handle ? handle - handle_of(xenolith_program.modules) : 0;
    uint32_t index = offset / ENTRY_SIZE;
    return offset % ENTRY_SIZE == 0 && index < xenolith_program.module_count &&
                   xenolith_program.modules[index].base
               ? &xenolith_program.modules[index]
               : NULL;
}

/* By its relative path or, failing that, by a file name alone. */
static XenolithModule *find_module(const char *path)
{
    XenolithModule *found = NULL;
    for (uint32_t index = xenolith_program.module_count; index-- > 0;) {
        XenolithModule *module = &xenolith_program.modules[index];
        const char *slash = strrchr(module->guest_path, '/');
        if (index && xl_same_name(module->guest_path, path)) {
            return module;
        }
        if (xl_same_name(module->program->name, path) || (slash && xl_same_name(slash + 1, path))) {
            found = module;
        }
    }
    return found;
}

static Address find_export(const XenolithProgram *program, uint32_t ordinal, const char *name)
{
    for (uint32_t index = 0; index < program->export_count; index++) {
        const XenolithExport *entry = &program->exports[index];
        if (name ? *name && strcmp(entry->name, name) == 0 : entry->ordinal == ordinal) {
            return entry->address;
        }
    }
    return 0;
}

Address xl_module_export(const XenolithImport *import)
{
    const XenolithModule *module = find_module(import->library);
    return module ? find_export(module->program, import->ordinal, NULL) : 0;
}

PPCFunc *xl_module_function(const XenolithImport *import)
{
    Address address = xl_module_export(import);
    if (!address) {
        return NULL;
    }
    const PPCFuncMapping *entry = find_module(import->library)->program->functions;
    while (entry->guest && entry->guest != address) {
        entry++;
    }
    return entry->host;
}

/* Returns whether the module agreed. */
static bool notify(const XenolithModule *module, uint32_t reason)
{
    const uint32_t arguments[] = {handle_of(module), reason, 0};
    Address entry_point = module->program->entry_point;
    return !entry_point ||
           xenolith_call(xenolith_context(), entry_point, arguments, COUNT_OF(arguments));
}

static void release(XenolithModule *module);

static void discard(XenolithModule *module)
{
    const XenolithProgram *program = module->program;
    module->base = NULL;
    store16(handle_of(module) + LOAD_COUNT, 0);
    xl_unload_program(program);
    for (uint32_t index = 0; index < program->import_count; index++) {
        XenolithModule *imported = find_module(program->imports[index].library);
        if (imported) {
            release(imported);
        }
    }
}

/* Undoes one load. The executable stays, and so does a module whose count has overflowed. */
static void release(XenolithModule *module)
{
    Address field = handle_of(module) + LOAD_COUNT;
    uint16_t count = load16(field);
    if (module == xenolith_program.modules || !module->base || count == UINT16_MAX) {
        return;
    }
    store16(field, count - 1);
    if (count == 1) {
        notify(module, PROCESS_DETACH);
        discard(module);
    }
}

/* Needs the loader's lock. It recurses once for each module at most. */
static bool load(XenolithModule *module)
{
    Address count = handle_of(module) + LOAD_COUNT;
    store16(count, load16(count) + (load16(count) < UINT16_MAX));
    if (module->base) {
        return true;
    }
    if (!xl_options.module_images) {
        xenolith_stop("%s cannot be loaded: xenolith_start got no module images",
                      module->program->name);
    }
    if (module->program->tls_data_size) {
        xenolith_stop("%s has thread-local data, which only the executable may have here",
                      module->program->name);
    }
    XenolithModuleImage image = xl_options.module_images[module - xenolith_program.modules - 1];
    xl_load_program(module, image.start, (uintptr_t)image.end - (uintptr_t)image.start);
    xl_load_imported_modules(module->program);
    if (!notify(module, PROCESS_ATTACH)) {
        discard(module);
    }
    return module->base;
}

void xl_load_imported_modules(const XenolithProgram *program)
{
    xl_lock(&loader_lock);
    for (uint32_t index = 0; index < program->import_count; index++) {
        XenolithModule *module = find_module(program->imports[index].library);
        if (module && !load(module)) {
            xenolith_stop("the entry point of %s, which %s imports from, failed",
                          module->program->name, program->name);
        }
    }
    xl_unlock(&loader_lock);
}

static Status parse_name(Address name, char *relative)
{
    const char *text = host_pointer(name);
    return xl_parse_path(strchr(text, ':') || *text == '\\' ? NULL : "", text, relative);
}

static Status load_image(Address name, uint32_t flags, uint32_t version, Address handle_pointer)
{
    (void)flags, (void)version;
    char relative[PATH_LIMIT];
    Status status = parse_name(name, relative);
    if (status != STATUS_SUCCESS) {
        return status;
    }
    XenolithModule *module = find_module(relative);
    if (!module) {
        FoundFile file;
        status = xl_find_file(relative, &file);
        if (status == STATUS_SUCCESS) {
            xl_refuse("%s was not recompiled; add it with 'xenolith init module'", relative);
        }
        return status;
    }
    xl_lock(&loader_lock);
    bool is_loaded = load(module);
    xl_unlock(&loader_lock);
    store_optional(handle_pointer, is_loaded ? handle_of(module) : 0);
    return is_loaded ? STATUS_SUCCESS : STATUS_DLL_INIT_FAILED;
}

static Status unload_image(Address handle)
{
    xl_lock(&loader_lock);
    XenolithModule *module = module_of(handle);
    if (module) {
        release(module);
    }
    xl_unlock(&loader_lock);
    return module ? STATUS_SUCCESS : STATUS_INVALID_HANDLE;
}

static void unload_and_exit(Address handle, uint32_t status)
{
    unload_image(handle);
    xl_terminate_thread(status);
}

static Status get_module_handle(Address name, Address handle_pointer)
{
    char relative[PATH_LIMIT];
    const XenolithModule *module = xenolith_program.modules;
    if (name) {
        bool is_valid = parse_name(name, relative) == STATUS_SUCCESS;
        if (is_valid && xl_is_system_library(relative)) {
            xl_refuse("%s has no handle here", relative);
        }
        module = is_valid ? find_module(relative) : NULL;
    }
    bool is_loaded = module && module->base;
    store_optional(handle_pointer, is_loaded ? handle_of(module) : 0);
    return is_loaded ? STATUS_SUCCESS : STATUS_NOT_FOUND;
}

/* `key` is an ordinal, or the address of a name. */
static Status get_procedure_address(Address handle, uint32_t key, Address address_pointer)
{
    const XenolithModule *module = module_of(handle);
    if (!module) {
        return STATUS_INVALID_HANDLE;
    }
    Address address =
        find_export(module->program, key, key > UINT16_MAX ? host_pointer(key) : NULL);
    store_optional(address_pointer, address);
    return address ? STATUS_SUCCESS : STATUS_DRIVER_ENTRYPOINT_NOT_FOUND;
}

/* These sections are the resources that the XEX header lists, not those of the image. */
static Status get_section(Address handle, Address name, Address start_pointer, Address size_pointer)
{
    const XenolithModule *module = module_of(handle);
    if (!module) {
        return STATUS_INVALID_HANDLE;
    }
    for (const XenolithSection *section = module->program->resources; section->name; section++) {
        if (strcmp(section->name, host_pointer(name)) == 0) {
            store_optional(start_pointer, section->address);
            store_optional(size_pointer, section->size);
            return STATUS_SUCCESS;
        }
    }
    return STATUS_NOT_FOUND;
}

static Address create_executable_handle(void)
{
    Address variable = xenolith_allocate(4);
    store32(variable, handle_of(xenolith_program.modules));
    return variable;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                 \
    FUNCTION(XexLoadImage, load_image, 4)                      \
    FUNCTION(XexUnloadImage, unload_image, 1)                  \
    PROCEDURE(XexUnloadImageAndExitThread, unload_and_exit, 2) \
    FUNCTION(XexGetModuleHandle, get_module_handle, 2)         \
    FUNCTION(XexGetModuleSection, get_section, 4)              \
    FUNCTION(XexGetProcedureAddress, get_procedure_address, 3) \
    VARIABLE(XexExecutableModuleHandle, create_executable_handle)
KERNEL_FAMILY(module, EXPORTS);
