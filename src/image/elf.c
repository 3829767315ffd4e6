#include "image/elf.h"

#include <string.h>

enum {
    HEADER_SIZE = 52,
    SEGMENT_SIZE = 32,
    SECTION_SIZE = 40,
    SYMBOL_SIZE = 16,
    RELOCATION_SIZE = 12,
    TYPE_OBJECT = 1,
    TYPE_EXECUTABLE = 2,
    MACHINE_POWERPC = 20,
    MACHINE_POWERPC64 = 21,
    SEGMENT_LOAD = 1,
    SEGMENT_EXECUTABLE = 1,
    SEGMENT_WRITABLE = 2,
    SECTION_SYMBOLS = 2,
    SECTION_RELOCATIONS = 4,
    SECTION_NO_BITS = 8,
    SECTION_WRITABLE = 1,
    SECTION_ALLOCATED = 2,
    SECTION_EXECUTABLE = 4,
    SECTION_THREAD_LOCAL = 0x400,
    SYMBOL_FUNCTION = 2, /* Lower types are labels and variables; higher ones have no address. */
};

typedef struct {
    uint32_t type, offset, address, file_size, size, flags;
} Segment;

typedef struct {
    uint32_t name, type, flags, address, offset, size, link, info, alignment;
} Section;

typedef struct {
    const Loader *loader;
    Bytes file;
    bool is_object;          /* Its symbols count from the starts of their sections */
    ARRAY(Segment) segments; /* Only those that are loaded */
    ARRAY(Section) sections;
} Elf;

bool elf_has_signature(Bytes file)
{
    return file.size >= 4 && memcmp(file.data, "\177ELF", 4) == 0;
}

static bool check_header(const Loader *loader, Bytes file, uint32_t wanted_type)
{
    if (!loader_require(loader, file, 0, HEADER_SIZE, "the ELF header")) {
        return false;
    }
    uint32_t type = load_big16(file.data + 16), machine = load_big16(file.data + 18);
    if (file.data[5] != 2 || (machine != MACHINE_POWERPC && machine != MACHINE_POWERPC64)) {
        return loader_fail(loader, "this ELF file is not for big-endian PowerPC");
    }
    if (file.data[4] != 1) {
        (void)loader_fail(loader, "this is a 64-bit ELF file; only ELF32 is supported");
        diagnose_hint(loader->diagnostics, "convert it with 'objcopy -O elf32-powerpc'");
        return false;
    }
    return type == wanted_type ||
           loader_fail(loader, "this ELF file is not %s",
                       wanted_type == TYPE_OBJECT ? "an object file"
                                                  : "a program linked at a fixed address");
}

/* The header describes both tables alike: an offset, and elsewhere a stride and a count. */
static bool find_table(const Elf *elf, uint32_t offset_field, uint32_t stride_field,
                       uint32_t stride, Bytes *table)
{
    const uint8_t *header = elf->file.data;
    uint32_t offset = load_big32(header + offset_field);
    size_t size = offset ? (size_t)load_big16(header + stride_field + 2) * stride : 0;
    if (size > 0 && load_big16(header + stride_field) != stride) {
        return loader_damaged(elf->loader, "an ELF table has entries of the wrong size");
    }
    if (!loader_require(elf->loader, elf->file, offset, size, "an ELF table")) {
        return false;
    }
    *table = (Bytes){header + offset, size};
    return true;
}

static bool read_segments(Elf *elf, Image *image)
{
    Bytes table;
    if (!find_table(elf, 28, 42, SEGMENT_SIZE, &table)) {
        return false;
    }
    for (const uint8_t *at = table.data; at < table.data + table.size; at += SEGMENT_SIZE) {
        Segment segment = {load_big32(at),      load_big32(at + 4),  load_big32(at + 8),
                           load_big32(at + 16), load_big32(at + 20), load_big32(at + 24)};
        if (segment.type == SEGMENT_LOAD && segment.size > 0) {
            ARRAY_PUSH(elf->loader->arena, &elf->segments, segment);
        }
    }
    image->entry_point = load_big32(elf->file.data + 24);
    return elf->segments.count > 0 || loader_fail(elf->loader, "this ELF file has nothing to load");
}

static bool lay_out(const Elf *elf, Image *image)
{
    uint64_t end = 0;
    ARRAY_FOR_EACH(segment, &elf->segments) {
        if (segment->address < end || segment->file_size > segment->size) {
            return loader_damaged(elf->loader, "the segment at 0x%08X is out of order or too small",
                                  segment->address);
        }
        if (segment->file_size > 0 && !loader_require(elf->loader, elf->file, segment->offset,
                                                      segment->file_size, "a segment")) {
            return false;
        }
        end = (uint64_t)segment->address + segment->size;
    }
    image->base = elf->segments.items[0].address;
    if (!loader_check_extent(elf->loader, image->base, end - image->base)) {
        return false;
    }
    image->size = (uint32_t)(end - image->base);
    uint8_t *memory = ARENA_NEW(elf->loader->arena, uint8_t, image->size);
    ARRAY_FOR_EACH(segment, &elf->segments) {
        if (segment->file_size > 0) {
            memcpy(memory + (segment->address - image->base), elf->file.data + segment->offset,
                   segment->file_size);
        }
    }
    image->memory = memory;
    return true;
}

static bool read_section_table(Elf *elf)
{
    Bytes table;
    if (!find_table(elf, 32, 46, SECTION_SIZE, &table)) {
        return false;
    }
    for (const uint8_t *at = table.data; at < table.data + table.size; at += SECTION_SIZE) {
        Section section = {load_big32(at),      load_big32(at + 4),  load_big32(at + 8),
                           load_big32(at + 12), load_big32(at + 16), load_big32(at + 20),
                           load_big32(at + 24), load_big32(at + 28), load_big32(at + 32)};
        ARRAY_PUSH(elf->loader->arena, &elf->sections, section);
    }
    return true;
}

static bool section_contents(const Elf *elf, uint32_t index, Bytes *contents)
{
    if (index >= elf->sections.count) {
        return loader_damaged(elf->loader, "it refers to section %u of %u", index,
                              elf->sections.count);
    }
    const Section *section = &elf->sections.items[index];
    if (!loader_require(elf->loader, elf->file, section->offset, section->size, "a section")) {
        return false;
    }
    *contents = (Bytes){elf->file.data + section->offset, section->size};
    return true;
}

static uint32_t symbol_address(const Elf *elf, const uint8_t *symbol)
{
    uint32_t section = load_big16(symbol + 14);
    bool is_relative = elf->is_object && section < elf->sections.count;
    return load_big32(symbol + 4) + (is_relative ? elf->sections.items[section].address : 0);
}

static bool read_symbols(const Elf *elf, uint32_t index, Image *image)
{
    Bytes table, names;
    if (!section_contents(elf, index, &table) ||
        !section_contents(elf, elf->sections.items[index].link, &names)) {
        return false;
    }
    for (size_t offset = 0; offset + SYMBOL_SIZE <= table.size; offset += SYMBOL_SIZE) {
        const uint8_t *at = table.data + offset;
        uint32_t type = at[12] % 16, section = load_big16(at + 14);
        ImageSymbol symbol = {.address = symbol_address(elf, at),
                              .size = load_big32(at + 8),
                              .name = loader_string(names, load_big32(at)),
                              .is_function = type == SYMBOL_FUNCTION};
        if (type <= SYMBOL_FUNCTION && section != 0 && symbol.name && symbol.name[0] &&
            image_bytes(image, symbol.address, symbol.size)) {
            ARRAY_PUSH(elf->loader->arena, &image->symbols, symbol);
        }
    }
    return true;
}

static bool takes_memory(const Section *section)
{
    /* Zeroed thread-local data shares its addresses with whatever follows. */
    bool is_overlay = section->type == SECTION_NO_BITS && (section->flags & SECTION_THREAD_LOCAL);
    return (section->flags & SECTION_ALLOCATED) && section->size > 0 && !is_overlay;
}

static bool read_sections(const Elf *elf, Image *image)
{
    Bytes names;
    if (!section_contents(elf, load_big16(elf->file.data + 50), &names)) {
        return false;
    }
    Section unwind = {0};
    uint32_t symbols = 0;
    for (uint32_t i = 0; i < elf->sections.count; i++) {
        const Section *section = &elf->sections.items[i];
        symbols = section->type == SECTION_SYMBOLS ? i : symbols;
        if (takes_memory(section)) {
            const char *name = loader_string(names, section->name);
            name = name ? name : "";
            unwind = strcmp(name, ".pdata") == 0 ? *section : unwind;
            loader_add_section(elf->loader, image,
                               (ImageSection){section->address, section->size, name,
                                              section->flags & SECTION_EXECUTABLE,
                                              section->flags & SECTION_WRITABLE});
        }
    }
    return (!symbols || read_symbols(elf, symbols, image)) &&
           (!unwind.size ||
            loader_read_unwind_records(elf->loader, image, unwind.address, unwind.size));
}

/* For a file stripped of its section table. A zeroed tail is never code. */
static void make_sections_from_segments(const Elf *elf, Image *image)
{
    ARRAY_FOR_EACH(segment, &elf->segments) {
        bool executable = segment->flags & SEGMENT_EXECUTABLE;
        bool writable = segment->flags & SEGMENT_WRITABLE;
        loader_add_section(elf->loader, image,
                           (ImageSection){segment->address, segment->file_size,
                                          executable ? ".text" : ".data", executable, writable});
        loader_add_section(elf->loader, image,
                           (ImageSection){segment->address + segment->file_size,
                                          segment->size - segment->file_size, ".bss", false,
                                          writable});
    }
}

bool elf_load(const Loader *loader, Bytes file, Image *image)
{
    Elf elf = {.loader = loader, .file = file};
    image->format = IMAGE_ELF;
    if (!check_header(loader, file, TYPE_EXECUTABLE) || !read_segments(&elf, image) ||
        !lay_out(&elf, image) || !read_section_table(&elf)) {
        return false;
    }
    if (elf.sections.count > 0 && !read_sections(&elf, image)) {
        return false;
    }
    if (image->sections.count == 0) {
        make_sections_from_segments(&elf, image);
    }
    return loader_finish(loader, image);
}

/* One after another, in the order of the file. Returns the image's memory, or null. */
static uint8_t *place_sections(Elf *elf, Image *image)
{
    uint64_t end = image->base;
    ARRAY_FOR_EACH(section, &elf->sections) {
        if (takes_memory(section)) {
            uint64_t alignment = MAXIMUM(section->alignment, 4);
            end = (end + alignment - 1) / alignment * alignment;
            section->address = (uint32_t)end;
            end += section->size;
        }
    }
    if (!loader_check_extent(elf->loader, image->base, end - image->base)) {
        return NULL;
    }
    image->size = (uint32_t)(end - image->base);
    uint8_t *memory = ARENA_NEW(elf->loader->arena, uint8_t, image->size);
    for (uint32_t index = 0; index < elf->sections.count; index++) {
        const Section *section = &elf->sections.items[index];
        Bytes contents;
        if (takes_memory(section) && section->type != SECTION_NO_BITS) {
            if (!section_contents(elf, index, &contents)) {
                return NULL;
            }
            memcpy(memory + (section->address - image->base), contents.data, contents.size);
        }
    }
    return memory;
}

/* The bits of a word that a kind of relocation fills. A half is the second one of its word. */
typedef struct {
    uint32_t type, mask, offset_in_word, rounding, shift;
    bool is_relative;
} RelocationKind;

static const RelocationKind *find_relocation_kind(uint32_t type)
{
    static const RelocationKind kinds[] = {
        {1, 0xFFFFFFFF, 0, 0, 0, false},   /* R_PPC_ADDR32 */
        {4, 0xFFFF, 2, 0, 0, false},       /* R_PPC_ADDR16_LO */
        {5, 0xFFFF, 2, 0, 16, false},      /* R_PPC_ADDR16_HI */
        {6, 0xFFFF, 2, 0x8000, 16, false}, /* R_PPC_ADDR16_HA */
        {10, 0x03FFFFFC, 0, 0, 0, true},   /* R_PPC_REL24 */
        {11, 0xFFFC, 0, 0, 0, true},       /* R_PPC_REL14 */
        {26, 0xFFFFFFFF, 0, 0, 0, true},   /* R_PPC_REL32 */
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].type == type) {
            return &kinds[i];
        }
    }
    return NULL;
}

static bool relocate(const Elf *elf, uint32_t index, const Image *image, uint8_t *memory)
{
    const Section *section = &elf->sections.items[index];
    if (section->type != SECTION_RELOCATIONS || section->info >= elf->sections.count ||
        !takes_memory(&elf->sections.items[section->info])) {
        return true;
    }
    Bytes table, symbols;
    if (!section_contents(elf, index, &table) || !section_contents(elf, section->link, &symbols)) {
        return false;
    }
    for (size_t offset = 0; offset + RELOCATION_SIZE <= table.size; offset += RELOCATION_SIZE) {
        const uint8_t *at = table.data + offset;
        const RelocationKind *kind = find_relocation_kind(at[7]);
        uint32_t place = elf->sections.items[section->info].address + load_big32(at);
        size_t symbol = (size_t)(load_big32(at + 4) >> 8) * SYMBOL_SIZE;
        if (!kind) {
            return loader_fail(elf->loader, "relocations of type %u are not supported", at[7]);
        }
        place -= kind->offset_in_word;
        if (!image_bytes(image, place, 4) || !bytes_contain(symbols, symbol, SYMBOL_SIZE)) {
            return loader_damaged(elf->loader, "a relocation lies outside its tables");
        }
        if (symbol && load_big16(symbols.data + symbol + 14) == 0) {
            return loader_fail(elf->loader,
                               "offset 0x%X refers to a label that the file does not define",
                               load_big32(at));
        }
        uint32_t value = symbol_address(elf, symbols.data + symbol) + load_big32(at + 8);
        value = (value - (kind->is_relative ? place : 0) + kind->rounding) >> kind->shift;
        uint8_t *word = memory + (place - image->base);
        store_big32(word, (load_big32(word) & ~kind->mask) | (value & kind->mask));
    }
    return true;
}

bool elf_link_object(const Loader *loader, Bytes file, uint32_t base, Image *image)
{
    Elf elf = {.loader = loader, .file = file, .is_object = true};
    *image = (Image){.path = loader->path, .format = IMAGE_ELF, .base = base};
    if (!elf_has_signature(file)) {
        return loader_fail(loader, "this is not an ELF object file");
    }
    if (!check_header(loader, file, TYPE_OBJECT) || !read_section_table(&elf)) {
        return false;
    }
    uint8_t *memory = place_sections(&elf, image);
    image->memory = memory;
    bool is_sound = memory;
    for (uint32_t index = 0; is_sound && index < elf.sections.count; index++) {
        is_sound = relocate(&elf, index, image, memory);
    }
    return is_sound && read_sections(&elf, image);
}
