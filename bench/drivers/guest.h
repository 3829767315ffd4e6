/* Just enough of a machine to call recompiled functions. It uses only the interface that xenolith
 * and XenonRecomp share, so that both are timed under the same driver. */
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

#include "ppc_recomp_shared.h"
/* For each symbol that the workload lists: its address as GUEST_NAME, its function as HOST_NAME. */
#include "symbols.h"

class Guest
{
  public:
    /* `image_path` is what `xenolith unpack` wrote. */
    explicit Guest(const char *image_path)
    {
        base = (uint8_t *)mmap(nullptr, PPC_MEMORY_SIZE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        FILE *image = fopen(image_path, "rb");
        if (base == MAP_FAILED || !image ||
            fread(base + PPC_IMAGE_BASE, 1, PPC_IMAGE_SIZE, image) == 0) {
            perror(image_path);
            exit(1);
        }
        fclose(image);
        for (const PPCFuncMapping *entry = PPCFuncMappings; entry->guest; entry++) {
            PPC_LOOKUP_FUNC(base, entry->guest) = entry->host;
        }
        ctx.r1.u64 = allocate(STACK_SIZE) + STACK_SIZE - PAGE_BYTES;
        ctx.r13.u64 = allocate(PAGE_BYTES);
        ctx.fpscr.loadFromHost();
    }

    /* Zeroed, and never given back. */
    static uint32_t allocate(uint32_t size)
    {
        static uint32_t next = HEAP_START;
        uint32_t address = next;
        next += (size + 15) & ~15U;
        return address;
    }

    /* Arguments go to r3 to r10 and then the stack; floats go to f1 and up as well. */
    template <typename... Arguments> uint32_t call(uint32_t function, Arguments... arguments)
    {
        integer_count = float_count = 0;
        (pass(arguments), ...);
        (PPC_LOOKUP_FUNC(base, function))(ctx, base);
        return ctx.r3.u32;
    }

    double float_result() const
    {
        return ctx.f1.f64;
    }

    uint8_t *bytes(uint32_t address)
    {
        return base + address;
    }

    /* From the image's PE header, which is little-endian. */
    uint32_t entry_point()
    {
        uint32_t header = PPC_IMAGE_BASE + __builtin_bswap32(load(PPC_IMAGE_BASE + 0x3C));
        return PPC_IMAGE_BASE + __builtin_bswap32(load(header + 0x28));
    }

    uint32_t text(const char *string)
    {
        uint32_t size = (uint32_t)strlen(string) + 1, address = allocate(size);
        memcpy(bytes(address), string, size);
        return address;
    }

    uint32_t load(uint32_t address)
    {
        return PPC_LOAD_U32(address);
    }

    void store(uint32_t address, uint32_t word)
    {
        PPC_STORE_U32(address, word);
    }

    void store_float(uint32_t address, float number)
    {
        store(address, __builtin_bit_cast(uint32_t, number));
    }

    float load_float(uint32_t address)
    {
        return __builtin_bit_cast(float, load(address));
    }

  private:
    enum : uint32_t {
        HEAP_START = 0x40000000,
        STACK_SIZE = 1 << 20,
        PAGE_BYTES = 4096,
        FIRST_ARGUMENT_SLOT = 0x10
    };

    void pass_bits(uint64_t bits)
    {
        PPCRegister *const registers[] = {&ctx.r3, &ctx.r4, &ctx.r5, &ctx.r6,
                                          &ctx.r7, &ctx.r8, &ctx.r9, &ctx.r10};
        if (integer_count < 8) {
            registers[integer_count]->u64 = bits;
        } else {
            PPC_STORE_U64(ctx.r1.u32 + FIRST_ARGUMENT_SLOT + 8 * integer_count, bits);
        }
        integer_count++;
    }

    void pass(uint32_t word)
    {
        pass_bits(word);
    }

    void pass(double number)
    {
        PPCRegister *const registers[] = {&ctx.f1, &ctx.f2, &ctx.f3, &ctx.f4};
        registers[float_count++]->f64 = number;
        pass_bits(__builtin_bit_cast(uint64_t, number));
    }

    PPCContext ctx{};
    uint8_t *base;
    unsigned integer_count = 0, float_count = 0;
};
