/* D3DX makes a texture of a PNG or JPEG file: it decodes, filters the smaller levels and tiles. */
#include "input.h"
#include "measure.h"
#include "started.h"

static uint8_t file[LARGEST_INPUT];
static uint32_t file_size, file_position;

IMPORT(MmQueryAddressProtect, 4) /* Readable and writable */
OVERRIDE(HOST_OPEN, file_position = 0, 1)
OVERRIDE(HOST_GET_SIZE, file_size)
OVERRIDE(HOST_CLOSE, 1)

PPC_FUNC(HOST_READ)
{
    uint32_t left = file_size - file_position, size = ctx.r5.u32 < left ? ctx.r5.u32 : left;
    memcpy(base + ctx.r4.u32, file + file_position, size);
    file_position += size;
    PPC_STORE_U32(ctx.r6.u32, size);
    ctx.r3.u64 = 1;
}

static void run_workload(Guest &guest)
{
    constexpr uint32_t COUNT = 8, DEVICE_SIZE = 1 << 16, LEVEL_SIZE = 512 * 512 * 4, BAND = 4096;
    constexpr uint32_t PIXELS_FIELD = 0x20, PAGE_MASK = 0xFFFFF000;
    file_size = read_input(started_arguments[2], file);
    uint32_t device = Guest::allocate(DEVICE_SIZE), path = guest.text("game:\\picture");
    uint32_t result = Guest::allocate(4), status = 0;
    measure([&] {
        for (uint32_t index = 0; index < COUNT; index++) {
            status |= guest.call(GUEST_CREATE_TEXTURE, device, path, result);
        }
    });
    if (status) {
        fprintf(stderr, "the texture was not made: %08X\n", status);
        exit(1);
    }
    uint32_t pixels = guest.load(guest.load(result) + PIXELS_FIELD) & PAGE_MASK;
    for (uint32_t offset = 0; offset < LEVEL_SIZE; offset += BAND) {
        print_number(digest(guest.bytes(pixels + offset), BAND));
    }
}
