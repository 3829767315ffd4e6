/* The XEX2 container: a big-endian header, then a PE image that may be packed and encrypted. */
#pragma once
#include "image/loader.h"

enum { XEX_KEY_SIZE = 16, XEX_DIGEST_SIZE = 20, XEX_LARGEST_HEADER = 16 << 20 };

/* Offsets of fields, and sizes of the fixed parts. */
enum {
    XEX_MODULE_FLAGS = 4,
    XEX_HEADER_SIZE = 8,
    XEX_SECURITY_OFFSET = 16,
    XEX_ENTRY_COUNT = 20,
    XEX_ENTRIES = 24, /* Each is a key, and a value or the offset of one */

    XEX_SECURITY_IMAGE_SIZE = 0x004,
    XEX_SECURITY_SIGNATURE = 0x008,
    XEX_SIGNATURE_SIZE = 0x100,
    XEX_SECURITY_SIGNED_SIZE = 0x108,
    XEX_SECURITY_IMAGE_FLAGS = 0x10C,
    XEX_SECURITY_BASE = 0x110,
    XEX_SECURITY_PAGE_DIGEST = 0x114,
    XEX_SECURITY_LIBRARY_COUNT = 0x128,
    XEX_SECURITY_IMAGE_KEY = 0x150,
    XEX_SECURITY_EXPORTS = 0x160,
    XEX_SECURITY_HEADER_DIGEST = 0x164,
    XEX_SECURITY_REGIONS = 0x178,
    XEX_SECURITY_MEDIA = 0x17C,
    XEX_SECURITY_PAGE_RUN_COUNT = 0x180,
    XEX_SECURITY_PAGE_RUNS = 0x184,
    XEX_PAGE_RUN_SIZE = 24, /* Pages * 16 + kind, then the digest of the next run */

    XEX_FORMAT_ENCRYPTED = 4,
    XEX_FORMAT_STORAGE = 6,
    XEX_FORMAT_DETAILS = 8,      /* Basic: pairs of data size and zero count. Else the window. */
    XEX_FORMAT_FIRST_BLOCK = 12, /* A link */
    XEX_LINK_SIZE = 24,          /* The size and the digest of the next block */

    XEX_IMPORT_NAMES_SIZE = 4,
    XEX_IMPORT_NAME_COUNT = 8,
    XEX_IMPORT_NAMES = 12,
    XEX_LIBRARY_NAME_INDEX = 0x25,
    XEX_LIBRARY_RECORD_COUNT = 0x26,
    XEX_LIBRARY_RECORDS = 0x28,

    XEX_EXPORT_BASE = 0x20, /* In units of 64 KiB */
    XEX_EXPORT_COUNT = 0x24,
    XEX_EXPORT_FIRST_ORDINAL = 0x28,
    XEX_EXPORT_OFFSETS = 0x2C,

    XEX_EXECUTION_VERSION = 4,
    XEX_EXECUTION_TITLE = 12,
};

enum {
    XEX_MODULE_TITLE = 1,
    XEX_MODULE_LIBRARY = 8,
    XEX_MODULE_PATCH = 0x10,
    XEX_MODULE_DELTA = 0x40
};
enum { XEX_IMAGE_SMALL_PAGES = 0x10000000 };
/* The top byte of the word that an import record points to. */
enum { XEX_IMPORT_SLOT, XEX_IMPORT_THUNK };

/* The low byte is the size of the value in words, or 0xFF if it starts with its size in bytes.
 * Values of size 0 and 1 are held in the entry itself. */
typedef enum {
    XEX_ENTRY_RESOURCES = 0x2FF,
    XEX_ENTRY_FORMAT = 0x3FF,
    XEX_ENTRY_DELTA = 0x5FF,
    XEX_ENTRY_ENTRY_POINT = 0x10100,
    XEX_ENTRY_BASE = 0x10201,
    XEX_ENTRY_IMPORTS = 0x103FF,
    XEX_ENTRY_ORIGINAL_NAME = 0x183FF,
    XEX_ENTRY_STATIC_LIBRARIES = 0x200FF,
    XEX_ENTRY_TLS = 0x20104,
    XEX_ENTRY_STACK_SIZE = 0x20200,
    XEX_ENTRY_EXECUTION = 0x40006,
    XEX_ENTRY_EXPORT_NAMES = 0xE10402,
} XexEntry;

typedef enum { XEX_PLAIN, XEX_BASIC, XEX_LZX, XEX_DELTA } XexStorage;
typedef enum { XEX_KEY_NONE, XEX_KEY_RETAIL, XEX_KEY_DEVELOPMENT } XexKey;

/* A header in which the security block and the value of every entry are known to lie. */
typedef struct {
    Bytes bytes;
    const uint8_t *security;
    Bytes format;
    XexStorage storage;
    bool encrypted;
    uint32_t base, image_size;
} XexHeader;

/* xex_header.c */

bool xex_has_signature(Bytes file);
bool xex_read_header(const Loader *loader, Bytes file, XexHeader *header);
/* The value of an entry in a header that was read before; empty if there is none. */
Bytes xex_find(Bytes header, XexEntry key);
/* Its first word; 0 if there is none. */
uint32_t xex_find_word(Bytes header, XexEntry key);
/* As "1.0.2.0". */
const char *xex_version_text(Arena *arena, uint32_t version);

/* xex_security.c */

const uint8_t *xex_master_key(XexKey key);
/* AES-128 in CBC mode from a zero vector, in place. Keys are wrapped the same way. */
void xex_decrypt(const uint8_t *key, uint8_t *data, size_t size);
void xex_encrypt(const uint8_t *key, uint8_t *data, size_t size);
void xex_unwrap_key(const uint8_t *key, const uint8_t *wrapped, uint8_t *result);
/* SHA-1 of one run of bytes followed by another. */
void xex_digest(Bytes first, Bytes second, uint8_t *digest);
bool xex_digest_matches(Bytes first, Bytes second, const uint8_t *digest);
bool xex_digest_is_blank(const uint8_t *digest);
/* These two pass where the writer left the digest zero. The second says which address fails. */
bool xex_header_is_intact(const XexHeader *header);
bool xex_pages_are_intact(const XexHeader *header, const uint8_t *memory, uint32_t *address);
/* Stores the digest of a finished header in it. */
void xex_seal_header(uint8_t *header);

/* xex_storage.c */

/* The header does not say which key was used, so this sees whether one gives what must come
 * first: a block with the right digest, or the signatures of a PE image. */
bool xex_key_fits(Arena *arena, const XexHeader *header, Bytes file, const uint8_t *image_key);

typedef ARRAY(Bytes) XexBlocks;
/* The contents of the hash-chained blocks of an LZX or delta file, decrypted with `image_key`. */
bool xex_read_blocks(const Loader *loader, const XexHeader *header, Bytes file,
                     const uint8_t *image_key, XexBlocks *blocks);

typedef struct {
    uint8_t *memory; /* The header's `image_size` bytes */
    XexKey key;
    uint8_t image_key[XEX_KEY_SIZE];
} XexContents;
bool xex_unpack(const Loader *loader, const XexHeader *header, Bytes file, XexContents *contents);

/* xex_image.c */

bool xex_load(const Loader *loader, Bytes file, Image *image);
