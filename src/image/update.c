/* An update names its base by a digest, but a base can be rewritten and still bear that name.
 * What proves the result are the header and page digests that the update puts in it. */
#include "image/update.h"

#include <string.h>

#include "image/lzx.h"

enum { LARGEST_CHANGE = 0x10000 };

typedef struct {
    uint8_t *data;
    size_t size;
} Canvas;

typedef struct {
    Loader quiet; /* Any failure may be the fault of a wrong base, which explains it better. */
    Bytes file, delta;
    XexHeader own, target;
    const XexHeader *base;
    uint32_t window_size;
    uint8_t *window; /* Zeros, with room after them for the result of one change */
    Canvas header, image;
} Update;

/* The old bytes, with the part that is kept moved to its place and nothing after it. */
static bool start_canvas(Update *update, Bytes old, uint32_t new_size, const uint8_t *move,
                         Canvas *canvas)
{
    uint32_t from = load_big32(move), size = load_big32(move + 4), to = load_big32(move + 8);
    canvas->size = MAXIMUM(old.size, new_size);
    if (!bytes_contain(old, from, size) || !bytes_contain((Bytes){NULL, canvas->size}, to, size)) {
        return loader_fail(&update->quiet, "it keeps bytes that the base does not have");
    }
    canvas->data = ARENA_NEW(update->quiet.arena, uint8_t, canvas->size);
    memcpy(canvas->data, old.data, size ? MINIMUM(old.size, (size_t)to + size) : old.size);
    if (from != 0) {
        memcpy(canvas->data + to, old.data + from, size);
    }
    return true;
}

static bool decompress_change(const Update *update, Bytes data, const uint8_t *source,
                              uint8_t *target, uint32_t size)
{
    uint32_t preset = MAXIMUM(update->window_size, LARGEST_CHANGE);
    uint8_t *output = update->window + preset;
    memcpy(output - size, source, size);
    bool done = lzx_decompress(data, update->window_size, output, size, preset);
    memcpy(target, output, size);
    memset(output - size, 0, size);
    return done;
}

/* Changes work in place, so each sees the results of those before it. */
static bool apply_changes(const Update *update, Bytes changes, Canvas canvas)
{
    static const uint8_t end_marker[CHANGE_DATA] = {0};
    Bytes bounds = {canvas.data, canvas.size};
    for (size_t offset = 0; bytes_contain(changes, offset, CHANGE_DATA) &&
                            memcmp(changes.data + offset, end_marker, CHANGE_DATA) != 0;) {
        const uint8_t *change = changes.data + offset;
        uint32_t source = load_big32(change + CHANGE_SOURCE);
        uint32_t target = load_big32(change + CHANGE_TARGET);
        uint32_t size = load_big16(change + CHANGE_SIZE);
        uint32_t method = load_big16(change + CHANGE_METHOD);
        Bytes data = {change + CHANGE_DATA, method > CHANGE_COPY ? method : 0};
        offset += CHANGE_DATA + data.size;
        if (offset > changes.size || !bytes_contain(bounds, target, size) ||
            (method != CHANGE_ZERO && !bytes_contain(bounds, source, size))) {
            return loader_fail(&update->quiet, "its change at 0x%X is out of bounds", target);
        }
        if (method == CHANGE_ZERO) {
            memset(canvas.data + target, 0, size);
        } else if (method == CHANGE_COPY) {
            memmove(canvas.data + target, canvas.data + source, size);
        } else if (!decompress_change(update, data, canvas.data + source, canvas.data + target,
                                      size)) {
            return loader_fail(&update->quiet, "its change at 0x%X is not LZX data", target);
        }
    }
    return true;
}

static bool change_header(Update *update)
{
    const uint8_t *delta = update->delta.data, *move = delta + DELTA_HEADER_MOVE;
    uint32_t size = load_big32(delta + DELTA_HEADER_SIZE);
    size = size ? size : load_big32(move + 4) + load_big32(move + 8);
    if (size > XEX_LARGEST_HEADER) {
        return loader_fail(&update->quiet, "it makes a header of %u bytes", size);
    }
    Bytes changes = {delta + DELTA_HEADER_CHANGES, update->delta.size - DELTA_HEADER_CHANGES};
    return start_canvas(update, update->base->bytes, size, move, &update->header) &&
           apply_changes(update, changes, update->header) &&
           (xex_read_header(&update->quiet, (Bytes){update->header.data, size}, &update->target) ||
            loader_fail(&update->quiet, "the header that it makes is not valid"));
}

/* The update's key is wrapped with the image key of the version that it makes. */
static bool find_key(const Update *update, uint8_t *key)
{
    for (XexKey master = XEX_KEY_RETAIL; master <= XEX_KEY_DEVELOPMENT; master++) {
        uint8_t target_key[XEX_KEY_SIZE];
        xex_unwrap_key(xex_master_key(master), update->target.security + XEX_SECURITY_IMAGE_KEY,
                       target_key);
        xex_unwrap_key(target_key, update->own.security + XEX_SECURITY_IMAGE_KEY, key);
        if (xex_key_fits(update->quiet.arena, &update->own, update->file, key)) {
            return true;
        }
    }
    return loader_fail(&update->quiet, "its first block does not match its digest under any key");
}

static bool change_image(Update *update, const uint8_t *base_memory)
{
    uint8_t key[XEX_KEY_SIZE];
    XexBlocks blocks = {0};
    if (!find_key(update, key) ||
        !xex_read_blocks(&update->quiet, &update->own, update->file, key, &blocks) ||
        !start_canvas(update, (Bytes){base_memory, update->base->image_size},
                      update->target.image_size, update->delta.data + DELTA_IMAGE_MOVE,
                      &update->image)) {
        return false;
    }
    ARRAY_FOR_EACH(block, &blocks) {
        if (!apply_changes(update, *block, update->image)) {
            return false;
        }
    }
    return true;
}

/* Whether the update supplies a digest, rather than leaving the base's or none. */
static bool renews_digest(const Update *update, uint32_t field)
{
    const uint8_t *digest = update->target.security + field;
    return !xex_digest_is_blank(digest) &&
           memcmp(digest, update->base->security + field, XEX_DIGEST_SIZE) != 0;
}

/* An update that was not made by the console's tools may leave stale digests behind. That is
 * excused if the base is beyond doubt; any other base is accepted only on the digests' word. */
static bool check_result(const Update *update, bool trust_base)
{
    uint32_t address;
    const uint8_t *security = update->target.security;
    if (!xex_header_is_intact(&update->target) &&
        (!trust_base || renews_digest(update, XEX_SECURITY_HEADER_DIGEST))) {
        return loader_fail(&update->quiet, "the header that it makes does not match its digest");
    }
    if (!xex_pages_are_intact(&update->target, update->image.data, &address) &&
        (!trust_base || renews_digest(update, XEX_SECURITY_PAGE_DIGEST))) {
        return loader_fail(&update->quiet,
                           "the pages that it makes at 0x%08X do not match their digest", address);
    }
    return trust_base ||
           (renews_digest(update, XEX_SECURITY_HEADER_DIGEST) &&
            !xex_digest_is_blank(security + XEX_SECURITY_PAGE_DIGEST)) ||
           loader_fail(&update->quiet, "it has no digests to check the result by");
}

static Bytes write_plain_file(const Update *update)
{
    const XexHeader *target = &update->target;
    size_t size = target->bytes.size + target->image_size;
    uint8_t *file = ARENA_NEW(update->quiet.arena, uint8_t, size);
    memcpy(file, target->bytes.data, target->bytes.size);
    memcpy(file + target->bytes.size, update->image.data, target->image_size);
    /* Not encrypted, and plain. */
    store_big32(file + (target->format.data - target->bytes.data) + XEX_FORMAT_ENCRYPTED, 0);
    xex_seal_header(file);
    return (Bytes){file, size};
}

static bool read_update(const Loader *loader, Update *update)
{
    if (!xex_read_header(loader, update->file, &update->own)) {
        return false;
    }
    update->delta = xex_find(update->own.bytes, XEX_ENTRY_DELTA);
    if (update->own.storage != XEX_DELTA) {
        (void)loader_fail(loader, "this is a whole executable, not a title update");
        diagnose_hint(loader->diagnostics, "use it as it is; an update's name ends in .xexp");
        return false;
    }
    if (update->delta.size < DELTA_HEADER_CHANGES || !xex_header_is_intact(&update->own)) {
        return loader_damaged(loader, "the update's header is incomplete or fails its digest");
    }
    update->window_size = load_big32(update->own.format.data + XEX_FORMAT_DETAILS);
    update->window = ARENA_NEW(loader->arena, uint8_t, update->window_size + 2 * LARGEST_CHANGE);
    return loader_require(loader, update->file, update->own.bytes.size,
                          load_big32(update->own.format.data + XEX_FORMAT_FIRST_BLOCK),
                          "the first block");
}

static void explain_wrong_base(const Loader *loader, const Update *update, const char *base_path)
{
    const uint8_t *execution = xex_find(update->base->bytes, XEX_ENTRY_EXECUTION).data;
    uint32_t wanted = load_big32(update->delta.data + DELTA_SOURCE_VERSION);
    uint32_t found = execution ? load_big32(execution + XEX_EXECUTION_VERSION) : 0;
    (void)loader_fail(loader, "this update was not made for %s", base_path);
    diagnose_hint(loader->diagnostics, "it needs version %s, and that file is %s",
                  xex_version_text(loader->arena, wanted),
                  wanted == found ? "another title, region or build with the same number"
                                  : xex_version_text(loader->arena, found));
}

bool update_apply_to_image(const Loader *loader, Bytes file, const char *base_path,
                           const XexHeader *base, const uint8_t *base_memory, Bytes *updated)
{
    Diagnostics causes = {0};
    Update update = {.quiet = {loader->arena, loader->path, &causes}, .file = file, .base = base};
    if (!read_update(loader, &update)) {
        return false;
    }
    const uint8_t *source_digest = update.delta.data + DELTA_SOURCE_DIGEST;
    Bytes signature = {base->security + XEX_SECURITY_SIGNATURE, XEX_SIGNATURE_SIZE};
    bool is_named = xex_digest_is_blank(source_digest) ||
                    xex_digest_matches(signature, (Bytes){0}, source_digest);
    uint32_t address;
    bool trust_base =
        is_named && xex_header_is_intact(base) && xex_pages_are_intact(base, base_memory, &address);
    bool done = change_header(&update) && change_image(&update, base_memory) &&
                check_result(&update, trust_base);
    if (done) {
        *updated = write_plain_file(&update);
    } else if (!is_named) {
        explain_wrong_base(loader, &update, base_path);
    } else {
        (void)loader_fail(loader, "cannot update %s: %s", base_path,
                          ARRAY_LAST(&causes.list).message);
        diagnose_hint(loader->diagnostics, "use both files as they came: an update does not fit a "
                                           "base that was decrypted, unpacked or edited");
    }
    diagnostics_free(&causes);
    return done;
}

bool update_apply(Arena *arena, const char *base_path, const char *update_path, Bytes *updated,
                  Diagnostics *diagnostics)
{
    Loader base_loader = {arena, base_path, diagnostics},
           loader = {arena, update_path, diagnostics};
    Bytes base, update;
    XexHeader header;
    XexContents contents;
    return loader_read_file(&base_loader, "a XEX2 file", &base) &&
           loader_read_file(&loader, "a title update (XEXP)", &update) &&
           xex_read_header(&base_loader, base, &header) &&
           xex_unpack(&base_loader, &header, base, &contents) &&
           update_apply_to_image(&loader, update, base_path, &header, contents.memory, updated);
}
