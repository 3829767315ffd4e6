#include "target/standalone.h"

#include <xxhash.h>

#include "base/embedded.h"
#include "base/file.h"
#include "target/module_names.h"

/* The library gets its own copy of the headers, so that it compiles the same for every program. */
static void write_library(Output *output)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        bool is_top = strcmp(file->path, "standalone/CMakeLists.txt") == 0;
        bool is_script = is_top || strstr(file->path, ".cmake");
        if (string_starts_with(file->path, "library/") ||
            string_starts_with(file->path, "include/") ||
            string_starts_with(file->path, "standalone/")) {
            Text text = is_script ? output_script() : output_text();
            text_append_bytes(&text, file->contents, file->size);
            output_add(output,
                       is_top ? path_name(file->path)
                              : path_join(&output->arena, "runtime", file->path),
                       &text);
        }
    }
}

static void write_data(Output *output, Text *source, const char *prefix, const char *part,
                       Bytes data)
{
    const char *symbol = arena_format(&output->arena, "xenolith_%s%s", prefix, part);
    text_format(source,
                "\n/* The digest, %016llX, tells build tools when the data has changed. */\n"
                "XL_EMBED(%s);\n",
                (unsigned long long)XXH3_64bits(data.data, data.size), symbol);
    output_add_bytes(output, arena_format(&output->arena, "runtime/standalone/%s.bin", symbol),
                     data);
}

static void append_module_images(Text *source, Arena *arena, const Title *title)
{
    Text rows = {0};
    text_append(source, "\n#include \"xenolith/runtime.h\"\n");
    for (const Binary *module = title->items + 1; module < title->items + title->count; module++) {
        const char *name =
            arena_format(arena, "xenolith_%simage", module_prefix(arena, title, module));
        text_format(source, "extern const uint8_t %s[], %s_end[];\n", name, name);
        text_format(&rows, "\t{ %s, %s_end },\n", name, name);
    }
    text_format(source,
                "const XenolithModuleImage xenolith_module_images[] = {\n%s\t{ 0, 0 }\n};\n",
                text_string(&rows));
    text_free(&rows);
}

void standalone_write(Output *output, const Title *title, const Binary *binary)
{
    const Image *image = binary->image;
    const char *prefix = module_prefix(&output->arena, title, binary);
    Bytes memory = {image->memory, image->size};
    while (memory.size && !memory.data[memory.size - 1]) {
        memory.size--;
    }
    Text source = output_text();
    text_append(&source,
                "/* This folder must be on the include path. */\n#include \"xenolith/embed.h\"\n");
    write_data(output, &source, prefix, "image", memory);
    if (binary == title->items) {
        write_data(output, &source, prefix, "xex_header", image->xex_header);
        append_module_images(&source, &output->arena, title);
        write_library(output);
    }
    output_add(output, "runtime/standalone/image.c", &source);
}
