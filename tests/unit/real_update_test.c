/* The corpus has an update made by the console's own tools, and a later link of its base. Of the
 * bytes in which the two links differ, the update overwrites all but one of the time stamp, which
 * the file holds three times. With that byte put back, the update's own digests judge the result.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"
#include "image/update.h"

enum { EARLIER_STAMP = 0xEB, VERSION_TEXT_OFFSET = 0x4EC };

static Bytes read_corpus_file(const Loader *loader, const char *name)
{
    const char *folder = getenv("XENOLITH_CORPUS");
    Bytes file = {0};
    assert_true(folder && file_read(loader->arena, path_join(loader->arena, folder, name), &file,
                                    loader->diagnostics));
    return file;
}

static void assert_damage_is_seen(Bytes update, const XexHeader *header, const uint8_t *memory,
                                  Bytes right)
{
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    Bytes updated;
    update.data = arena_copy(&arena, update.data, update.size);
    if (update_apply_to_image(&(Loader){&arena, "update", &diagnostics}, update, "base", header,
                              memory, &updated)) {
        assert_int_equal(updated.size, right.size);
        assert_int_equal(memcmp(updated.data, right.data, right.size), 0);
    } else {
        assert_int_equal(diagnostics_error_count(&diagnostics), 1);
    }
    diagnostics_free(&diagnostics);
    arena_free(&arena);
}

static void real_update_gives_the_image_that_its_digests_describe(void **state)
{
    (void)state;
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    Loader loader = {&arena, "update", &diagnostics};
    Bytes base = read_corpus_file(&loader, "fakegame.xex"), updated;
    Bytes update = read_corpus_file(&loader, "fakegame-xexp.xexp");
    uint8_t *copy = arena_copy(&arena, base.data, base.size);
    copy[0x2E6] = EARLIER_STAMP;
    base.data = copy;
    XexHeader header;
    XexContents contents;
    assert_true(xex_read_header(&loader, base, &header));
    assert_true(xex_unpack(&loader, &header, base, &contents));
    assert_string_equal(contents.memory + VERSION_TEXT_OFFSET, "1.0.0");
    contents.memory[0xE9] = contents.memory[0x4D5] = EARLIER_STAMP;

    assert_true(update_apply_to_image(&loader, update, "base", &header, contents.memory, &updated));
    const Image *image = image_parse(&arena, "updated", updated, &diagnostics);
    assert_int_equal(diagnostics.list.count, 0);
    assert_string_equal(image->memory + VERSION_TEXT_OFFSET, "1.0.1");

    /* Cut at any length, or with any byte changed, it gives a message or that same result. */
    uint8_t *damaged = arena_copy(&arena, update.data, update.size);
    for (size_t offset = 0; offset < update.size; offset++) {
        assert_damage_is_seen((Bytes){update.data, offset}, &header, contents.memory, updated);
        damaged[offset] ^= 1 + offset % 255;
        assert_damage_is_seen((Bytes){damaged, update.size}, &header, contents.memory, updated);
        damaged[offset] = update.data[offset];
    }
    arena_free(&arena);
}

int main(void)
{
    const char *corpus = getenv("XENOLITH_CORPUS");
    if (!corpus || !path_is_folder(corpus)) {
        return 77; /* Skipped */
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_update_gives_the_image_that_its_digests_describe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
