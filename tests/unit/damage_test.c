/* Executables cut short, and with a byte of their headers changed, give a message or the right
 * image. What loads as another image is translated too.
 *
 * A small library, under every key and in every storage, is tried at every length and byte. So is
 * each file of XENOLITH_CORPUS as far as a budget allows, and beyond that at even steps; the test
 * prints the steps. XENOLITH_ROUNDS multiplies the budget. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sanitizer/asan_interface.h>

#include "base/file.h"
#include "fuzz/support.h"
#include "xexpack/buffer.h"
#include "xexpack/container.h"

#define START 0x92000400u
enum { PROGRAM_SIZE = 0x800, HEADER_IN_USE = 0x400, FORMS = 9 };

typedef struct {
    Arena arena;
    Module module;
    Text files[FORMS];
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

static bool same_words(const void *left, const void *right, size_t count)
{
    return memcmp(left, right, count * sizeof(uint32_t)) == 0;
}

/* Names aside. The members that are compared come first in each item. */
static bool same_image(const Image *left, const Image *right)
{
    bool same = left->base == right->base && left->size == right->size &&
                left->entry_point == right->entry_point && left->stack_size == right->stack_size &&
                same_words(&left->tls, &right->tls, 4) &&
                memcmp(left->memory, right->memory, left->size) == 0;
#define COMPARE(list, words)                                                   \
    same &= left->list.count == right->list.count;                             \
    for (uint32_t i = 0; same && i < left->list.count; i++) {                  \
        same = same_words(&left->list.items[i], &right->list.items[i], words); \
    }
    COMPARE(sections, 2)
    COMPARE(imports, 3)
    COMPARE(exports, 2)
    COMPARE(unwind_records, 4)
    for (uint32_t i = 0; same && i < left->sections.count; i++) {
        same = left->sections.items[i].executable == right->sections.items[i].executable;
    }
    return same;
}

typedef struct {
    uint8_t *data;
    size_t size;
    const Image *original;
    bool has_digests; /* So no change can go unnoticed */
    /* In bytes loaded, for each of the two kinds of damage and for translating */
    uint64_t budget;
    uint32_t different, translated;
} Subject;

static void translate(Arena *arena, Subject *subject, const Image *image)
{
    enum { COST_OF_A_BYTE = 1000 };
    uint64_t cost = 0;
    ARRAY_FOR_EACH(section, &subject->original->sections) {
        cost += section->executable ? (uint64_t)section->size * COST_OF_A_BYTE : 0;
    }
    subject->different++;
    if (cost * subject->translated < subject->budget) {
        subject->translated++;
        Config config = config_for_executable("file");
        translate_image(arena, image, &config, (Translation){0});
    }
}

static void load(Subject *subject, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    const Image *image = image_parse(&arena, "file", (Bytes){subject->data, size}, &diagnostics);
    assert_int_equal(image == NULL, diagnostics_error_count(&diagnostics) > 0);
    if (image && !same_image(image, subject->original)) {
        assert_true(diagnostics.list.count > 0 || (size == subject->size && !subject->has_digests));
        check_image(image);
        translate(&arena, subject, image);
    }
    diagnostics_free(&diagnostics);
    arena_free(&arena);
}

/* Odd, so that it comes to each byte of a word in turn. */
static size_t step_for(const Subject *subject, uint64_t count, uint64_t cost)
{
    return (size_t)(count * cost / subject->budget) | 1;
}

/* Each returns its step. */
static size_t cut(Subject *subject, size_t shortest, size_t end, uint64_t cost)
{
    size_t step = step_for(subject, end - shortest, cost);
    ASAN_POISON_MEMORY_REGION(subject->data + end, subject->size - end);
    for (size_t size = end; size >= shortest + step;) {
        size -= step;
        ASAN_POISON_MEMORY_REGION(subject->data + size, MINIMUM(step + 8, subject->size - size));
        load(subject, size);
    }
    ASAN_UNPOISON_MEMORY_REGION(subject->data, subject->size);
    return step;
}

static size_t change(Subject *subject, size_t start, size_t end)
{
    size_t step = step_for(subject, end - start, subject->size + subject->original->size);
    unsigned seed = 1;
    for (size_t offset = start; offset < end; offset += step) {
        uint8_t bits = 1 + rand_r(&seed) % 255;
        subject->data[offset] ^= bits;
        load(subject, subject->size);
        subject->data[offset] ^= bits;
    }
    return step;
}

static Subject subject_of(Arena *arena, Bytes file, uint64_t budget)
{
    Diagnostics diagnostics = {0};
    const Image *original = image_parse(arena, "file", file, &diagnostics);
    assert_int_equal(diagnostics.list.count, 0);
    return (Subject){arena_copy(arena, file.data, file.size), file.size, original,
                     original->format == IMAGE_XEX, .budget = budget};
}

static Subject library(Fixture *fixture, size_t index)
{
    return subject_of(&fixture->arena, buffer_bytes(&fixture->files[index]), UINT64_MAX);
}

static void library_cut_at_any_length(void **state)
{
    for (size_t i = 0; i < FORMS; i++) {
        Subject subject = library(*state, i);
        const Image *packed = &((Fixture *)*state)->module.image;
        assert_memory_equal(subject.original->memory, packed->memory, packed->size);
        cut(&subject, 0, subject.size, 1);
    }
}

static void library_with_any_header_byte_changed(void **state)
{
    for (size_t i = 0; i < FORMS; i++) {
        Subject subject = library(*state, i);
        size_t start = subject.original->xex_header.size;
        change(&subject, 0, HEADER_IN_USE);
        /* The PE headers and the program, or the start of their LZX data */
        change(&subject, start, start + 0x800);
        assert_true(subject.translated > 0);
    }
}

/* An unencrypted file may have been edited, so its tables are read although its digests fail. */
static void plain_library_with_any_export_byte_changed(void **state)
{
    Subject subject = library(*state, 0);
    const Module *module = &((Fixture *)*state)->module;
    size_t start = subject.original->xex_header.size;
    change(&subject, start + (module->export_table - module->image.base),
           start + module->export_names + module->export_name_size);
    assert_true(subject.translated > 0);
}

static void damage_corpus_file(Arena *arena, const char *name, Bytes file, uint64_t budget)
{
    enum { COST_OF_A_REFUSAL = 4096 };
    Subject subject = subject_of(arena, file, budget);
    bool is_xex = subject.original->format == IMAGE_XEX;
    size_t header = is_xex ? subject.original->xex_header.size
                           : load_big32(file.data + 28) + 32 * load_big16(file.data + 44);
    /* The length of basic storage is known from the header alone. */
    bool is_basic = is_xex && string_starts_with(subject.original->storage, "basic");
    size_t header_cuts = cut(&subject, 0, header, 1);
    size_t cuts = cut(&subject, header, file.size, is_basic ? COST_OF_A_REFUSAL : file.size / 2);
    size_t changes = change(&subject, 0, header);
    if (!is_xex) {
        size_t table = load_big32(file.data + 32);
        size_t section_changes = change(&subject, table, table + 40 * load_big16(file.data + 48));
        changes = MAXIMUM(changes, section_changes);
    }
    print_message("%s: cut every %zu bytes of the header and %zu of the rest, changed every %zu; "
                  "translated %u of %u other images\n",
                  name, header_cuts, cuts, changes, subject.translated, subject.different);
}

static void corpus_cut_and_changed(void **state)
{
    (void)state;
    const char *folder = getenv("XENOLITH_CORPUS"), *rounds = getenv("XENOLITH_ROUNDS");
    if (!folder || !path_is_folder(folder)) {
        skip();
    }
    uint64_t budget = (rounds ? strtoull(rounds, NULL, 10) : 1) << 27;
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    StringArray names = {0};
    assert_true(folder_list(&arena, folder, &names, &diagnostics));
    ARRAY_FOR_EACH(name, &names) {
        Arena scratch = {0};
        Bytes file;
        if (string_matches(*name, "*.xex|*.elf")) {
            assert_true(file_read(&scratch, path_join(&arena, folder, *name), &file, &diagnostics));
            damage_corpus_file(&scratch, *name, file, budget);
        }
        arena_free(&scratch);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(library_cut_at_any_length),
        cmocka_unit_test(library_with_any_header_byte_changed),
        cmocka_unit_test(plain_library_with_any_export_byte_changed),
        cmocka_unit_test(corpus_cut_and_changed),
    };
    return cmocka_run_group_tests(tests, make_files, free_files);
}
