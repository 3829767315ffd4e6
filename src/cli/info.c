#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "image/xex.h"

/* A name from the file, with nothing in it that a terminal would act on. */
static const char *printable(Arena *arena, const void *name, size_t longest)
{
    Text text = {0};
    text_append_printable(&text, arena_substring(arena, name, strnlen(name, longest)));
    const char *copy = arena_substring(arena, text_string(&text), text.length);
    text_free(&text);
    return copy;
}

static const char *printable_name(Arena *arena, const char *name)
{
    return name ? printable(arena, name, IMAGE_LONGEST_NAME) : "-";
}

static void print_identity(Arena *arena, Bytes header)
{
    Bytes name = xex_find(header, XEX_ENTRY_ORIGINAL_NAME);
    if (name.size > 4) {
        printf("Linked as     %s\n", printable(arena, name.data + 4, name.size - 4));
    }
    const uint8_t *execution = xex_find(header, XEX_ENTRY_EXECUTION).data;
    if (execution) {
        printf("Title         %08X, version %s\n", load_big32(execution + XEX_EXECUTION_TITLE),
               xex_version_text(arena, load_big32(execution + XEX_EXECUTION_VERSION)));
    }
}

static void print_summary(Arena *arena, const Image *image)
{
    printf("Format        %s %s\n", image->format == IMAGE_XEX ? "XEX2" : "ELF32",
           image->is_library ? "library" : "program");
    if (image->storage) {
        printf("Storage       %s\n", image->storage);
    }
    print_identity(arena, image->xex_header);
    printf("Base          0x%08X\nSize          0x%08X\n", image->base, image->size);
    printf("Image hash    %s\n", image_hash(arena, image));
    if (image->entry_point) {
        printf("Entry point   0x%08X\n", image->entry_point);
    }
    if (image->stack_size) {
        printf("Stack size    0x%08X\n", image->stack_size);
    }
    const ImageTls *tls = &image->tls;
    if (tls->slot_count || tls->data_size) {
        printf("Thread-local  %u slots; %u bytes, of which %u from 0x%08X\n", tls->slot_count,
               tls->data_size, tls->raw_data_size, tls->data_address);
    }
    printf(".pdata        %u records\nSymbols       %u\n", image->unwind_records.count,
           image->symbols.count);
}

static void print_sections(Arena *arena, const Image *image)
{
    puts("\nSections\n  Address     Size        Use  Name");
    ARRAY_FOR_EACH(section, &image->sections) {
        printf("  0x%08X  0x%08X  r%c%c  %s\n", section->address, section->size,
               section->writable ? 'w' : '-', section->executable ? 'x' : '-',
               printable_name(arena, section->name));
    }
}

/* Each is a name of 8 characters and four 16-bit numbers; the last also holds flags. */
static void print_static_libraries(Arena *arena, Bytes table)
{
    if (table.size > 4) {
        puts("\nStatic libraries");
    }
    for (size_t offset = 4; offset + 16 <= table.size; offset += 16) {
        const uint8_t *at = table.data + offset;
        printf("  %-8s  %u.%u.%u.%u\n", printable(arena, at, 8), load_big16(at + 8),
               load_big16(at + 10), load_big16(at + 12), at[15]);
    }
}

static void print_imports(Arena *arena, const Image *image)
{
    if (image->imports.count > 0) {
        puts("\nImports\n  Slot        Thunk       Library       Ordinal  Name");
    }
    ARRAY_FOR_EACH(import, &image->imports) {
        printf("  0x%08X  %-10s  %-12s  %7u  %s\n", import->record_address,
               import->thunk_address ? arena_format(arena, "0x%08X", import->thunk_address)
                                     : "variable",
               printable_name(arena, import->library), import->ordinal,
               printable_name(arena, import->name));
    }
}

static void print_exports(Arena *arena, const Image *image)
{
    if (image->exports.count > 0) {
        puts("\nExports\n  Address     Ordinal  Name");
    }
    ARRAY_FOR_EACH(export, &image->exports) {
        printf("  0x%08X  %7u  %s\n", export->address, export->ordinal,
               printable_name(arena, export->name));
    }
}

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    cli_next_option(invocation, "", (const struct option[]){{0}});
    const Image *image =
        image_load(arena, cli_operands(invocation, 1, 1)[0], &invocation->diagnostics);
    if (!image) {
        return EXIT_FAILED;
    }
    print_summary(arena, image);
    print_sections(arena, image);
    print_static_libraries(arena, xex_find(image->xex_header, XEX_ENTRY_STATIC_LIBRARIES));
    print_imports(arena, image);
    print_exports(arena, image);
    return EXIT_OK;
}

const Command info_command = {
    .name = "info",
    .synopsis = "FILE",
    .summary = "Show an executable's headers, sections, imports and exports",
    .help = "example: xenolith info default.xex\n",
    .run = run,
};
