/* Drives the screen as Direct3D does: the GPU reads commands from a ring, and VdSwap writes the
 * ones that show a texture. The pictures are drawn by the processor, so there are no shaders. */
#include "console.h"

typedef struct {
    unsigned packet_number;
    Pad pad;
} InputState;

enum {
    PAGE_READWRITE = 4,
    PAGE_WRITECOMBINE = 0x400,
    MEM_LARGE_PAGES = 0x20000000,
    PAGE_SIZE = 0x10000,
    RING_SIZE_LOG2 = 9, /* In pairs of words */
    RING_WORDS = 2 << RING_SIZE_LOG2,
    SWAP_WORDS = 64,
    READ_POINTER_BLOCK_LOG2 = 6,
    FORMAT_8_8_8_8 = 6,
};

#define GPU_WRITE_POINTER (*(volatile unsigned *)0x7FC80714)

void *MmAllocatePhysicalMemoryEx(unsigned flags, unsigned size, unsigned protection,
                                 unsigned lowest, unsigned highest, unsigned alignment);
unsigned MmGetPhysicalAddress(const volatile void *address);
int KeDelayExecutionThread(unsigned mode, unsigned is_alertable, const long long *interval);
void VdInitializeRingBuffer(unsigned physical_address, unsigned size_log2);
void VdEnableRingBufferRPtrWriteBack(unsigned physical_address, unsigned block_size_log2);
void VdGetSystemCommandBuffer(void *description, unsigned *identifier);
unsigned XamInputGetState(unsigned user, unsigned flags, InputState *state);
/* VdSwap, by way of imports.s. */
void video_swap(unsigned *commands, const unsigned *texture, void *write_back,
                const void *description, unsigned identifier, unsigned *const *pixels,
                const unsigned *format, const unsigned *colour_space, const unsigned *width,
                const unsigned *height);

static unsigned *ring, *buffers[2];
static volatile unsigned *read_pointer;
static unsigned write_pointer, frame;

static unsigned *allocate(unsigned words)
{
    return MmAllocatePhysicalMemoryEx(
        0, 4 * words, PAGE_READWRITE | PAGE_WRITECOMBINE | MEM_LARGE_PAGES, 0, ~0U, PAGE_SIZE);
}

static void wait(int milliseconds)
{
    const long long interval = -10000 * milliseconds; /* Relative, in steps of 100 ns */
    KeDelayExecutionThread(1, 0, &interval);
}

int console_open(void)
{
    ring = allocate(RING_WORDS);
    read_pointer = allocate(1);
    buffers[0] = allocate(SCREEN_WIDTH * SCREEN_HEIGHT);
    buffers[1] = allocate(SCREEN_WIDTH * SCREEN_HEIGHT);
    if (!ring || !read_pointer || !buffers[0] || !buffers[1]) {
        return 0;
    }
    *read_pointer = 0;
    VdInitializeRingBuffer(MmGetPhysicalAddress(ring), RING_SIZE_LOG2);
    VdEnableRingBufferRPtrWriteBack(MmGetPhysicalAddress(read_pointer), READ_POINTER_BLOCK_LOG2);
    return 1;
}

unsigned *console_back_buffer(void)
{
    return buffers[frame % 2];
}

/* The six words by which the GPU knows a texture. This one is flat and not tiled. */
static void describe_texture(unsigned texture[6], const unsigned *pixels)
{
    enum { IS_TEXTURE = 2, SWAPS_WORDS = 2 << 6, IS_FLAT = 1 << 9 };
    enum { RED_FROM_Z = 2, GREEN_FROM_Y = 1 << 3, BLUE_FROM_X = 0 << 6, ALPHA_ONE = 5 << 9 };
    texture[0] = IS_TEXTURE | SCREEN_WIDTH / 32 << 22;
    texture[1] = FORMAT_8_8_8_8 | SWAPS_WORDS | (unsigned)pixels;
    texture[2] = (SCREEN_WIDTH - 1) | (SCREEN_HEIGHT - 1) << 13;
    texture[3] = (RED_FROM_Z | GREEN_FROM_Y | BLUE_FROM_X | ALPHA_ONE) << 1;
    texture[4] = 0;
    texture[5] = IS_FLAT;
}

void console_swap(void)
{
    static const unsigned format = FORMAT_8_8_8_8, colour_space = 0;
    static const unsigned width = SCREEN_WIDTH, height = SCREEN_HEIGHT;
    static unsigned description[0x94 / 4], write_back[4];
    unsigned *pixels = console_back_buffer();
    unsigned texture[6], identifier;
    describe_texture(texture, pixels);
    VdGetSystemCommandBuffer(description, &identifier);
    video_swap(ring + write_pointer, texture, write_back, description, identifier, &pixels, &format,
               &colour_space, &width, &height);
    write_pointer = (write_pointer + SWAP_WORDS) % RING_WORDS;
    __asm__ volatile("sync" ::: "memory");
    GPU_WRITE_POINTER = write_pointer;
    frame++;

    wait(15);
    while (*read_pointer != write_pointer) {
        wait(1);
    }
}

Pad console_read_pad(void)
{
    InputState state;
    return XamInputGetState(0, 0, &state) == 0 ? state.pad : (Pad){0};
}
