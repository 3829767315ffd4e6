/* The ciphers and digests of a XEX. The RSA signature is not checked. */
#include <nettle/aes.h>
#include <nettle/cbc.h>
#include <nettle/sha1.h>
#include <nettle/version.h>
#include <string.h>

#include "image/xex.h"

const uint8_t *xex_master_key(XexKey key)
{
    static const uint8_t retail[XEX_KEY_SIZE] = {0x20, 0xB1, 0x85, 0xA5, 0x9D, 0x28, 0xFD, 0xC3,
                                                 0x40, 0x58, 0x3F, 0xBB, 0x08, 0x96, 0xBF, 0x91};
    static const uint8_t development[XEX_KEY_SIZE] = {0};
    return key == XEX_KEY_RETAIL ? retail : development;
}

typedef struct CBC_CTX(struct aes128_ctx, AES_BLOCK_SIZE) Cipher;

void xex_decrypt(const uint8_t *key, uint8_t *data, size_t size)
{
    Cipher cipher = {0};
    aes128_set_decrypt_key(&cipher.ctx, key);
    CBC_DECRYPT(&cipher, aes128_decrypt, size - size % AES_BLOCK_SIZE, data, data);
}

void xex_encrypt(const uint8_t *key, uint8_t *data, size_t size)
{
    Cipher cipher = {0};
    aes128_set_encrypt_key(&cipher.ctx, key);
    CBC_ENCRYPT(&cipher, aes128_encrypt, size - size % AES_BLOCK_SIZE, data, data);
}

void xex_unwrap_key(const uint8_t *key, const uint8_t *wrapped, uint8_t *result)
{
    memcpy(result, wrapped, XEX_KEY_SIZE);
    xex_decrypt(key, result, XEX_KEY_SIZE);
}

void xex_digest(Bytes first, Bytes second, uint8_t *digest)
{
    struct sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, first.size, first.data);
    if (second.size > 0) {
        sha1_update(&hash, second.size, second.data);
    }
#if NETTLE_VERSION_MAJOR >= 4
    sha1_digest(&hash, digest);
#else
    sha1_digest(&hash, XEX_DIGEST_SIZE, digest);
#endif
}

bool xex_digest_matches(Bytes first, Bytes second, const uint8_t *digest)
{
    uint8_t actual[XEX_DIGEST_SIZE];
    xex_digest(first, second, actual);
    return memcmp(actual, digest, sizeof actual) == 0;
}

bool xex_digest_is_blank(const uint8_t *digest)
{
    return memcmp(digest, (uint8_t[XEX_DIGEST_SIZE]){0}, XEX_DIGEST_SIZE) == 0;
}

/* Covers what follows the signed part of the header, then what precedes the signature. */
static void digest_header(const uint8_t *header, uint8_t *digest)
{
    uint32_t security = load_big32(header + XEX_SECURITY_OFFSET);
    uint32_t rest = security + XEX_SECURITY_MEDIA;
    xex_digest((Bytes){header + rest, load_big32(header + XEX_HEADER_SIZE) - rest},
               (Bytes){header, security + XEX_SECURITY_SIGNATURE}, digest);
}

void xex_seal_header(uint8_t *header)
{
    uint8_t *security = header + load_big32(header + XEX_SECURITY_OFFSET);
    digest_header(header, security + XEX_SECURITY_HEADER_DIGEST);
}

bool xex_header_is_intact(const XexHeader *header)
{
    const uint8_t *expected = header->security + XEX_SECURITY_HEADER_DIGEST;
    uint8_t actual[XEX_DIGEST_SIZE];
    digest_header(header->bytes.data, actual);
    return xex_digest_is_blank(expected) || memcmp(actual, expected, sizeof actual) == 0;
}

/* Each digest covers a run of pages and its descriptor, which holds the next digest. */
bool xex_pages_are_intact(const XexHeader *header, const uint8_t *memory, uint32_t *address)
{
    const uint8_t *security = header->security, *digest = security + XEX_SECURITY_PAGE_DIGEST;
    bool small = load_big32(security + XEX_SECURITY_IMAGE_FLAGS) & XEX_IMAGE_SMALL_PAGES;
    uint32_t count = load_big32(security + XEX_SECURITY_PAGE_RUN_COUNT);
    uint64_t offset = 0;
    for (uint32_t i = 0; i < count && !xex_digest_is_blank(digest); i++) {
        Bytes run = {security + XEX_SECURITY_PAGE_RUNS + i * XEX_PAGE_RUN_SIZE, XEX_PAGE_RUN_SIZE};
        uint64_t size = (uint64_t)(load_big32(run.data) / 16) << (small ? 12 : 16);
        if (size > header->image_size - offset ||
            !xex_digest_matches((Bytes){memory + offset, size}, run, digest)) {
            *address = header->base + (uint32_t)offset;
            return false;
        }
        offset += size;
        digest = run.data + 4;
    }
    return true;
}
