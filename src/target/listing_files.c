#include "target/listing_files.h"

#include "base/embedded.h"
#include "base/parallel.h"
#include "emit/emit.h"

typedef struct {
    Output *output;
    const Program *program;
    Uint32Array starts; /* Of the files */
} Listing;

static void write_file(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    const Listing *listing = context;
    const Program *program = listing->program;
    uint32_t start = listing->starts.items[index];
    Text text = output_script(), name = {0};
    size_t length = text.length;
    for (uint32_t address = start; address - start < LISTING_SPAN; address += 4) {
        if (image_is_code(program->image, address)) {
            text_append_hex(&text, address, 8);
            text_append(&text, "  ");
            ppc_disassemble(&text, instruction_at(program, address), address);
            length = text.length + 1;
        }
        text_append_char(&text, '\n');
    }
    emit_listing_name(&name, start);
    output_add_bytes(listing->output, name.data, (Bytes){(const uint8_t *)text.data, length});
    text_free(&name);
    text_free(&text);
}

static void write_commands(Output *output)
{
    const EmbeddedFile *file = embedded_find(embedded_files, "debugger/commands.gdb");
    Text text = output_script();
    text_format(&text, "set $listing_span = %d\nset $listing_first_line = %d\n", LISTING_SPAN,
                LISTING_FIRST_LINE);
    text_append_bytes(&text, file->contents, file->size);
    output_add(output, "xenolith/commands.gdb", &text);
}

void listing_files_write(Output *output, const Program *program)
{
    write_commands(output);
    if (!program->config->disassembly_comments) {
        return;
    }
    Arena arena = {0};
    Listing listing = {.output = output, .program = program};
    ARRAY_FOR_EACH(function, &program->functions) {
        ARRAY_FOR_EACH(block, &function->blocks) {
            for (uint64_t start = block->start - block->start % LISTING_SPAN; start < block->end;
                 start += LISTING_SPAN) {
                if (!listing.starts.count || ARRAY_LAST(&listing.starts) != start) {
                    ARRAY_PUSH(&arena, &listing.starts, (uint32_t)start);
                }
            }
        }
    }
    array_sort_unique(&listing.starts);
    parallel_for(listing.starts.count, write_file, &listing);
    arena_free(&arena);
}
