#include "kernel.h"

extern const char *__imp_ExLoadedCommandLine;
extern const volatile Word *__imp_VdGlobalDevice;
Word VdSwap(), XamLoaderTerminateTitle(), ExAllocatePool(), ExFreePool();
Word NtProtectVirtualMemory(), MmSetAddressProtect(), _snprintf();

static int failures, checks;

void check(Word actual, Word expected, const char *file, int line)
{
    checks++;
    if (actual != expected) {
        DbgPrint("%s:%d: got 0x%X, expected 0x%X\n", file, line, actual, expected);
        failures++;
    }
}

int same_text(const char *left, const char *right)
{
    while (*left && *left == *right) {
        left++, right++;
    }
    return *left == *right;
}

const Attributes *named(const char *name)
{
    static String string;
    static const Attributes attributes = {0xFFFFFFFD, &string, 0x40};
    RtlInitAnsiString(&string, name);
    return &attributes;
}

const char *numbered(const char *prefix, Word number)
{
    static char text[64];
    _snprintf(text, sizeof text, "%s%u", prefix, number);
    return text;
}

void *memset(void *memory, int value, __SIZE_TYPE__ size)
{
    for (volatile Byte *byte = memory; size--;) {
        *byte++ = (Byte)value;
    }
    return memory;
}

/* The scenarios below must end the program. */

static Word *volatile nowhere;
static const Word constant = 1;

__attribute__((noipa)) Word read_field(const Word *structure)
{
    return structure[5];
}

void null_pointer(void)
{
    CHECK(read_field(nowhere), 0);
}

void wrapped_pointer(void)
{
    CHECK(read_field(nowhere - 1), 0);
}

void freed_memory(void)
{
    Word *memory = (Word *)ExAllocatePool(0x1000);
    ExFreePool(memory);
    CHECK(read_field(memory), 0);
}

void constant_written(void)
{
    nowhere = (Word *)&constant;
    *nowhere = 2;
}

void constant_unprotected(void)
{
    Word start = (Word)&constant, size = 4;
    CHECK(NtProtectVirtualMemory(&start, &size, 4, 0, 0), SUCCESS);
    constant_written();
    CHECK(*nowhere, 2);
}

void constant_exposed(void)
{
    MmSetAddressProtect(&constant, 4, 4);
}

__attribute__((noipa)) static Word descend(volatile Word *outer)
{
    volatile Word frame[64];
    frame[0] = *outer + 1;
    nowhere = (Word *)frame;
    return frame[0] ? descend(frame) + frame[0] : 0;
}

void stack_overflow(void)
{
    Word start = 0;
    CHECK(descend(&start), 0);
}

void missing_import(void)
{
    CHECK(VdSwap(), 0);
}

void missing_variable(void)
{
    CHECK(*__imp_VdGlobalDevice, 0);
}

void wild_call(void)
{
    CHECK(((Word(*)(void))nowhere)(), 0);
}

void exit_status(void)
{
    DbgPrint("[XAPI RETURN VALUE] %d\n", 42);
    XamLoaderTerminateTitle();
}

int _start(void)
{
#define RUN_IF_CHOSEN(name)                            \
    if (same_text(__imp_ExLoadedCommandLine, #name)) { \
        name();                                        \
    }
    SCENARIOS(RUN_IF_CHOSEN)
    return failures || !checks ? 3 : 0;
}
