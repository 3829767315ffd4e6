/* A small library, under every key and in every storage, cut at every length and changed at every
 * byte of its header. This runs in one process because it takes so many loads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "xexpack/buffer.h"
#include "xexpack/container.h"

#define START 0x92000400u
enum { PROGRAM_SIZE = 0x800, HEADER_IN_USE = 0x400 };

typedef struct {
    Arena arena;
    Module module;
    Text files[9];
} Fixture;

static int make_files(void **state)
{
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Arena *arena = &fixture->arena;
    uint8_t *memory = ARENA_NEW(arena, uint8_t, PROGRAM_SIZE);
    store_big32(memory, 0x4E800020);
    store_big32(memory + 0x100, START);
    store_big32(memory + 0x104, 0x40000100);
    Image elf = {.base = START, .size = PROGRAM_SIZE, .entry_point = START, .memory = memory};
    ARRAY_PUSH(arena, &elf.sections, (ImageSection){START, 0x100, ".text", true, false});
    ARRAY_PUSH(arena, &elf.sections, (ImageSection){START + 0x100, 8, ".pdata", false, false});
    ARRAY_PUSH(arena, &elf.sections, (ImageSection){START + 0x200, 8, ".tls", false, true});
    ARRAY_PUSH(arena, &elf.symbols, (ImageSymbol){START, .name = "first"});
    ARRAY_PUSH(arena, &elf.symbols, (ImageSymbol){START + 0x10, .name = "DbgPrint"});
    ARRAY_PUSH(arena, &elf.symbols, (ImageSymbol){START + 0x300, .name = "__imp_DbgPrint"});
    ModuleOptions options = {.is_library = true, .export_names = true};
    ARRAY_PUSH(arena, &options.exports, (Binding){2, "first", NULL});
    Diagnostics diagnostics = {0};
    bool built =
        module_build(&(Loader){arena, "elf", &diagnostics}, &elf, &options, &fixture->module);
    for (size_t i = 0; built && i < COUNT_OF(fixture->files); i++) {
        fixture->files[i] = container_write(
            arena, &fixture->module,
            &(ContainerOptions){.key = i % 3, .storage = i / 3, .window_size = 0x8000});
    }
    return !built;
}

static int free_files(void **state)
{
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(fixture->files); i++) {
        text_free(&fixture->files[i]);
    }
    text_free(&fixture->module.memory);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

/* What image.h promises of any image that loads. */
static void assert_consistent(const Image *image)
{
    ARRAY_FOR_EACH(section, &image->sections) {
        assert_non_null(image_bytes(image, section->address, section->size));
        assert_ptr_equal(image_section_at(image, section->address + section->size - 1), section);
    }
    ARRAY_FOR_EACH(import, &image->imports) {
        assert_non_null(image_bytes(image, import->record_address, 4));
    }
    ARRAY_FOR_EACH(export, &image->exports) {
        assert_non_null(image_bytes(image, export->address, 1));
    }
    ARRAY_FOR_EACH(record, &image->unwind_records) {
        assert_non_null(image_bytes(image, record->address, record->size));
    }
}

static void assert_same(const Image *image, const Image *expected)
{
    assert_int_equal(image->base, expected->base);
    assert_int_equal(image->size, expected->size);
    assert_int_equal(image->entry_point, expected->entry_point);
    assert_int_equal(memcmp(image->memory, expected->memory, expected->size), 0);
    assert_int_equal(image->imports.count, expected->imports.count);
    assert_int_equal(image->exports.count, expected->exports.count);
    assert_int_equal(image->unwind_records.count, 1);
}

/* Loads a copy of exactly that size, so that a sanitizer sees any read past it. With `expected`,
 * a load that says nothing must give that image. Returns whether it said nothing. */
static bool load(const Text *file, size_t size, const Image *expected)
{
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    uint8_t *copy = memcpy(memory_resize(NULL, size ? size : 1), file->data, size);
    const Image *image = image_parse(&arena, "file", (Bytes){copy, size}, &diagnostics);
    bool silent = diagnostics.list.count == 0;
    assert_int_equal(image == NULL, diagnostics_error_count(&diagnostics) > 0);
    if (image) {
        assert_consistent(image);
    }
    if (image && silent && expected) {
        assert_same(image, expected);
    }
    free(copy);
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return silent;
}

static void any_cut_gives_a_message_or_the_right_image(void **state)
{
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(fixture->files); i++) {
        const Text *file = &fixture->files[i];
        assert_true(load(file, file->length, &fixture->module.image));
        for (size_t size = 0; size < file->length; size++) {
            load(file, size, &fixture->module.image);
        }
    }
}

static void change_each_byte(Text *file, size_t start, size_t end, const Image *expected)
{
    unsigned seed = 1;
    for (size_t offset = start; offset < end; offset++) {
        uint8_t change = 1 + rand_r(&seed) % 255;
        *buffer_at(file, offset) ^= change;
        load(file, file->length, expected);
        *buffer_at(file, offset) ^= change;
    }
}

static void any_changed_byte_gives_a_message_or_the_right_image(void **state)
{
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(fixture->files); i++) {
        Text *file = &fixture->files[i];
        change_each_byte(file, 0, HEADER_IN_USE, &fixture->module.image);
        change_each_byte(file, 0x1000, 0x1800, &fixture->module.image);
    }
}

/* An unencrypted file may have been edited, so its tables are read although its digests fail. */
static void any_changed_byte_of_a_plain_image_gives_a_message_or_a_consistent_one(void **state)
{
    Fixture *fixture = *state;
    change_each_byte(&fixture->files[0], 0x1000, fixture->files[0].length, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_gives_a_message_or_the_right_image),
        cmocka_unit_test(any_changed_byte_gives_a_message_or_the_right_image),
        cmocka_unit_test(any_changed_byte_of_a_plain_image_gives_a_message_or_a_consistent_one),
    };
    return cmocka_run_group_tests(tests, make_files, free_files);
}
