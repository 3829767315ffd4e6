/* Recognises the files that people give in place of an executable. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/system.h"
#include "image/loader.h"

#define SIGNATURE(offset, text) offset, text, sizeof(text) - 1
#define GAME_PARTITION(start) \
    SIGNATURE(start + 0x10000, "MICROSOFT*XBOX*MEDIA"), "a disc image", disc_advice
static const char package_advice[] =
    "extract default.xex from it (default.xexp from a title update) with an STFS tool such as "
    "Velocity or wxPirs";
static const char disc_advice[] = "extract default.xex from it with a tool such as extract-xiso";
static const char archive_advice[] = "extract the .xex file from it";
static const char early_advice[] = "only XEX2, the format of released titles, is supported";
static const char title_advice[] = "give the title's default.xex, or one of its modules";

typedef struct {
    uint32_t offset;
    const char *signature;
    size_t size;
    const char *kind, *advice;
} Format;

static const Format formats[] = {
    {SIGNATURE(0, "XEX1"), "a XEX1 file, from before the console's launch", early_advice},
    {SIGNATURE(0, "XEX%"), "a XEX% file, from before the console's launch", early_advice},
    {SIGNATURE(0, "XEX-"), "a XEX- file, from before the console's launch", early_advice},
    {SIGNATURE(0, "XEX?"), "a XEX? file, from before the console's launch", early_advice},
    {SIGNATURE(0, "XEX0"), "a XEX0 file, from before the console's launch", early_advice},
    {SIGNATURE(0, "CON "), "an STFS package", package_advice},
    {SIGNATURE(0, "LIVE"), "an STFS package", package_advice},
    {SIGNATURE(0, "PIRS"), "an STFS package", package_advice},
    {SIGNATURE(0, "XBEH"), "a program for the original Xbox", title_advice},
    {SIGNATURE(0, "\177ELF"), "an ELF file", title_advice},
    {SIGNATURE(0, "MZ"), "a Windows program or an image already unpacked", title_advice},
    {SIGNATURE(0, "PK\3\4"), "a ZIP archive", archive_advice},
    {SIGNATURE(0, "7z\xBC\xAF"), "a 7-Zip archive", archive_advice},
    {SIGNATURE(0, "Rar!"), "a RAR archive", archive_advice},
    {SIGNATURE(0, "version https://git-lfs"), "a Git LFS pointer", "run 'git lfs pull'"},
    /* The video partition with which a whole disc starts, and the game's in each layout. */
    {SIGNATURE(0x8001, "CD001"), "a disc image", disc_advice},
    {GAME_PARTITION(0)},
    {GAME_PARTITION(0xFB20)},
    {GAME_PARTITION(0x20600)},
    {GAME_PARTITION(0x2080000)},
    {GAME_PARTITION(0xFD90000)},
};

static bool refuse_as(const Loader *loader, const Format *format, const char *wanted)
{
    (void)loader_fail(loader, "this is %s, not %s", format->kind, wanted);
    diagnose_hint(loader->diagnostics, "%s", format->advice);
    return false;
}

bool loader_refuse_foreign(const Loader *loader, Bytes file, const char *wanted)
{
    if (file.size == 0) {
        return loader_fail(loader, "the file is empty");
    }
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (bytes_contain(file, format->offset, format->size) &&
            memcmp(file.data + format->offset, format->signature, format->size) == 0) {
            return refuse_as(loader, format, wanted);
        }
    }
    return loader_fail(loader, "this is not %s", wanted);
}

static bool stream_holds(FILE *stream, uint32_t offset, const char *signature, size_t size)
{
    char found[32];
    return fseek(stream, (long)offset, SEEK_SET) == 0 && fread(found, 1, size, stream) == size &&
           memcmp(found, signature, size) == 0;
}

/* True for what may be an executable, and for what reading the file will say more about. */
static bool check_stream(const Loader *loader, FILE *stream, const char *wanted)
{
    if (fgetc(stream) == EOF || stream_holds(stream, SIGNATURE(0, "XEX2")) ||
        stream_holds(stream, SIGNATURE(0, "\177ELF"))) {
        return true;
    }
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (stream_holds(stream, format->offset, format->signature, format->size)) {
            return refuse_as(loader, format, wanted);
        }
    }
    return loader_fail(loader, "this is not %s", wanted);
}

bool loader_read_file(const Loader *loader, const char *wanted, Bytes *file)
{
    bool is_pipe = system_status(loader->path).is_pipe;
    FILE *stream = is_pipe ? NULL : fopen(loader->path, "rb");
    bool may_fit = !stream || check_stream(loader, stream, wanted);
    if (stream) {
        fclose(stream);
    }
    return may_fit && file_keep_pipe(loader->path, loader->diagnostics) &&
           file_read(loader->arena, loader->path, file, loader->diagnostics);
}
