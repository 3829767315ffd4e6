/* DbgPrint to standard output, as on our runtime, for %s and for words. */
#include <cstdio>
#include <rex/hook.h>

REX_EXTERN(__imp__DbgPrint)
{
    const uint32_t arguments[] = {ctx.r4.u32, ctx.r5.u32, ctx.r6.u32}, *next = arguments;
    for (auto *text = reinterpret_cast<const char *>(base + ctx.r3.u32); *text; text++) {
        if (*text != '%') {
            std::putchar(*text);
        } else if (*++text == 's') {
            std::fputs(reinterpret_cast<const char *>(base + *next++), stdout);
        } else {
            std::printf(*text == 'X' ? "%X" : "%d", *next++);
        }
    }
}
