#include "xexpack/module.h"

#include "image/ordinals.h"
#include "image/pe.h"
#include "image/xex.h"
#include "xexpack/buffer.h"

enum { PE_START = 0x80, PE_OPTIONAL_SIZE = 0xE0, PE_ROOM = 0x400, LARGE_PAGE = 0x10000 };

static const char slot_prefix[] = "__imp_";

static uint32_t symbol_address(const Image *elf, const char *name)
{
    ARRAY_FOR_EACH(symbol, &elf->symbols) {
        if (strcmp(symbol->name, name) == 0) {
            return symbol->address;
        }
    }
    return 0;
}

static ImageSection section_named(const Image *image, const char *name)
{
    ARRAY_FOR_EACH(section, &image->sections) {
        if (strcmp(section->name, name) == 0) {
            return *section;
        }
    }
    return (ImageSection){0};
}

static bool bind_import(const ModuleOptions *options, ImageImport *import)
{
    ARRAY_FOR_EACH(binding, &options->imports) {
        if (strcmp(binding->symbol, import->name) == 0) {
            import->library = binding->library;
            import->ordinal = binding->ordinal;
            return true;
        }
    }
    const SystemExport *known = system_export_by_name(import->name, &import->library);
    import->ordinal = known ? known->ordinal : 0;
    return known;
}

static int compare_imports(const void *left, const void *right)
{
    int order = strcmp(((const ImageImport *)left)->library, ((const ImageImport *)right)->library);
    return order ? order : array_compare_keys(left, right);
}

static void write_import_records(Module *module)
{
    const Image *image = &module->image;
    uint32_t library = 0;
    ARRAY_FOR_EACH(import, &image->imports) {
        library +=
            import != image->imports.items && strcmp(import->library, import[-1].library) != 0;
        uint32_t word = library << 16 | import->ordinal;
        store_big32(buffer_at(&module->memory, import->record_address - image->base), word);
        /* The console's loader turns the first two into a load of r11; then mtctr r11, bctr. */
        uint32_t thunk[] = {1 << 24 | word, 2 << 24 | word, 0x7D6903A6, 0x4E800420};
        for (uint32_t i = 0; import->thunk_address && i < COUNT_OF(thunk); i++) {
            store_big32(buffer_at(&module->memory, import->thunk_address - image->base + 4 * i),
                        thunk[i]);
        }
    }
}

static bool add_imports(const Loader *loader, const Image *elf, const ModuleOptions *options,
                        Module *module)
{
    ARRAY_FOR_EACH(symbol, &elf->symbols) {
        if (!string_starts_with(symbol->name, slot_prefix)) {
            continue;
        }
        const char *name = symbol->name + strlen(slot_prefix);
        ImageImport import = {symbol->address, symbol_address(elf, name), .name = name};
        if (!bind_import(options, &import)) {
            return loader_fail(loader, "no system library exports %s, and no --import names it",
                               name);
        }
        if (!image_bytes(elf, import.record_address, 4) ||
            (import.thunk_address && !image_bytes(elf, import.thunk_address, IMAGE_THUNK_SIZE))) {
            return loader_fail(loader, "there is no room for the slot or the thunk of %s", name);
        }
        ARRAY_PUSH(loader->arena, &module->image.imports, import);
    }
    ARRAY_SORT(&module->image.imports, compare_imports);
    write_import_records(module);
    return true;
}

/* Points a field of the export directory at the end of the image. */
static void start_name_table(Module *module, uint32_t field)
{
    store_little32(buffer_at(&module->memory, module->export_names + field),
                   module->memory.length - module->export_names);
}

static void write_export_names(Module *module, const uint32_t *offsets, uint32_t count)
{
    const Image *image = &module->image;
    Text *memory = &module->memory;
    module->export_names = buffer_reserve(memory, PE_EXPORT_DIRECTORY_SIZE);
    uint8_t *directory = buffer_at(memory, module->export_names);
    store_little32(directory + PE_EXPORT_FIRST_ORDINAL, 1);
    store_little32(directory + PE_EXPORT_COUNT, count);
    store_little32(directory + PE_EXPORT_NAME_COUNT, image->exports.count);
    start_name_table(module, PE_EXPORT_ADDRESSES);
    for (uint32_t i = 0; i < count; i++) {
        buffer_little32(memory, offsets[i]);
    }
    start_name_table(module, PE_EXPORT_NAMES);
    uint32_t names = buffer_reserve(memory, 4 * image->exports.count);
    start_name_table(module, PE_EXPORT_NAME_INDICES);
    ARRAY_FOR_EACH(export, &image->exports) {
        buffer_little16(memory, export->ordinal - 1);
    }
    ARRAY_FOR_EACH(export, &image->exports) {
        store_little32(buffer_at(memory, names), memory->length - module->export_names);
        text_append_bytes(memory, export->name, strlen(export->name) + 1);
        names += 4;
    }
    module->export_name_size = memory->length - module->export_names;
}

/* The tables go in a section of their own, after the program. */
static bool add_exports(const Loader *loader, const Image *elf, const ModuleOptions *options,
                        Module *module)
{
    Image *image = &module->image;
    uint32_t count = 0, *offsets = ARENA_NEW(loader->arena, uint32_t, IMAGE_MOST_EXPORTS);
    ARRAY_FOR_EACH(binding, &options->exports) {
        ImageExport export = {symbol_address(elf, binding->symbol), binding->ordinal,
                              binding->symbol};
        if (!export.address || offsets[export.ordinal - 1]) {
            return loader_fail(loader, "cannot export %s: %s", export.name,
                               export.address ? "its ordinal is taken" : "there is no such symbol");
        }
        ARRAY_PUSH(loader->arena, &image->exports, export);
        offsets[export.ordinal - 1] = export.address - image->base;
        count = MAXIMUM(count, export.ordinal);
    }
    buffer_align(&module->memory, module->page_size);
    uint32_t start = buffer_reserve(&module->memory, XEX_EXPORT_BASE);
    buffer_big32(&module->memory, image->base >> 16);
    buffer_big32(&module->memory, count);
    buffer_big32(&module->memory, 1);
    for (uint32_t i = 0; i < count; i++) {
        buffer_big32(&module->memory, offsets[i]);
    }
    if (options->export_names) {
        write_export_names(module, offsets, count);
    }
    module->export_table = image->base + start;
    ARRAY_PUSH(
        loader->arena, &image->sections,
        (ImageSection){module->export_table, module->memory.length - start, .name = ".edata"});
    return true;
}

static void write_section_header(uint8_t *header, const Image *image, const ImageSection *section)
{
    enum { INITIALISED = 0x40, READABLE = 0x40000000, STORED_OFFSET = 20 };
    memcpy(header, section->name, strnlen(section->name, 8));
    store_little32(header + PE_SECTION_SIZE, section->size);
    store_little32(header + PE_SECTION_ADDRESS, section->address - image->base);
    store_little32(header + PE_SECTION_STORED_SIZE, section->size);
    store_little32(header + STORED_OFFSET, section->address - image->base);
    store_little32(
        header + PE_SECTION_FLAGS,
        READABLE | (section->writable ? PE_SECTION_WRITABLE : 0) |
            (section->executable ? PE_SECTION_CODE | PE_SECTION_EXECUTABLE : INITIALISED));
}

static bool write_pe_headers(const Loader *loader, Module *module, uint32_t room)
{
    enum { PROGRAM = 0x102, LIBRARY = 0x2102, XBOX = 14 };
    const Image *image = &module->image;
    uint32_t table = PE_START + PE_OPTIONAL_HEADER + PE_OPTIONAL_SIZE;
    uint32_t size = table + image->sections.count * PE_SECTION_HEADER_SIZE;
    if (size > room) {
        return loader_fail(loader, "the PE headers need %u free bytes before the first section",
                           size);
    }
    ImageSection unwind = section_named(image, ".pdata");
    /* Neighbouring 16-bit fields are written together. */
    const uint32_t fields[][2] = {
        {0, 'P' | 'E' << 8},
        {PE_MACHINE, PE_BIG_ENDIAN_POWERPC | image->sections.count << 16},
        {PE_OPTIONAL_HEADER_SIZE, PE_OPTIONAL_SIZE | (image->is_library ? LIBRARY : PROGRAM) << 16},
        {PE_OPTIONAL_HEADER, 0x10B}, /* PE32 */
        {PE_OPTIONAL_HEADER + 16, image->entry_point ? image->entry_point - image->base : 0},
        {PE_OPTIONAL_HEADER + 28, image->base},
        {PE_OPTIONAL_HEADER + 32, 4}, /* Alignment of sections, in memory and in the file */
        {PE_OPTIONAL_HEADER + 36, 4},
        {PE_OPTIONAL_HEADER + 56, image->size},
        {PE_OPTIONAL_HEADER + 60, size},
        {PE_OPTIONAL_HEADER + 68, XBOX},
        {PE_DIRECTORY_COUNT, 16},
        {PE_EXCEPTION_DIRECTORY, unwind.size ? unwind.address - image->base : 0},
        {PE_EXCEPTION_DIRECTORY + 4, unwind.size},
    };
    uint8_t *memory = buffer_at(&module->memory, 0);
    /* Other loaders know a good image by the linker's usual third byte too. */
    store_little32(memory, 'M' | 'Z' << 8 | 0x90 << 16);
    store_little32(memory + PE_HEADER_POINTER, PE_START);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        store_little32(memory + PE_START + fields[i][0], fields[i][1]);
    }
    for (uint32_t i = 0; i < image->sections.count; i++) {
        write_section_header(memory + table + i * PE_SECTION_HEADER_SIZE, image,
                             &image->sections.items[i]);
    }
    return true;
}

bool module_build(const Loader *loader, const Image *elf, const ModuleOptions *options,
                  Module *module)
{
    if (elf->sections.count == 0 || elf->sections.items[0].address < LARGE_PAGE + PE_ROOM) {
        return loader_fail(loader, "link the program at a console's address, such as 0x82010000");
    }
    uint32_t start = elf->sections.items[0].address, size = elf->size - (start - elf->base);
    ImageSection tls = section_named(elf, ".tls");
    Image *image = &module->image;
    *image = (Image){
        .is_library = options->is_library,
        .base = (start - PE_ROOM) / LARGE_PAGE * LARGE_PAGE,
        .entry_point = elf->entry_point,
        .stack_size = options->stack_size,
        .tls = {options->tls_slots, tls.address, MAXIMUM(tls.size, options->tls_size), tls.size}};
    ARRAY_FOR_EACH(section, &elf->sections) {
        ARRAY_PUSH(loader->arena, &image->sections, *section);
    }
    module->page_size = image->base < 0x90000000 ? LARGE_PAGE : 0x1000;
    buffer_reserve(&module->memory, start - image->base);
    text_append_bytes(&module->memory, elf->memory + (start - elf->base), size);
    if (!add_imports(loader, elf, options, module) ||
        (options->exports.count > 0 && !add_exports(loader, elf, options, module))) {
        return false;
    }
    buffer_align(&module->memory, module->page_size);
    image->memory = buffer_at(&module->memory, 0);
    image->size = module->memory.length;
    return write_pe_headers(loader, module, start - image->base);
}
