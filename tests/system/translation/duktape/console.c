/* What the benchmark's C library lacks for a script that throws. */
#define _setjmp setjmp_without_state
#include "../../../../bench/programs/library.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdarg.h>

int main(void);
int NtAllocateVirtualMemory(uint32_t *start, uint32_t *size, int type, int protection, int debug);
int _snprintf(char *text, size_t size, const char *format, ...);

int _start(void)
{
    enum { COMMIT_AND_RESERVE = 0x3000, READ_WRITE = 4 };
    uint32_t start = HEAP_START, size = 64 << 20;
    return NtAllocateVirtualMemory(&start, &size, COMMIT_AND_RESERVE, READ_WRITE, 0) || main();
}

double fabs(double number)
{
    return __builtin_fabs(number);
}

/* GCC's va_list is not the console's. No message has more than five arguments, all of them words.
 */
int vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    static char whole[4096];
    uint32_t words[5];
    for (int index = 0; index < 5; index++) {
        words[index] = va_arg(arguments, uint32_t);
    }
    size_t length =
        _snprintf(whole, sizeof whole, format, words[0], words[1], words[2], words[3], words[4]);
    size_t kept = length < size ? length : size - 1;
    memcpy(text, whole, kept);
    text[kept] = 0;
    return (int)length;
}

int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf(char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, SIZE_MAX, format, arguments);
    va_end(arguments);
    return length;
}
