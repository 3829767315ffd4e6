/* XL_EMBED(name) defines the arrays `name` and `name_end` around the bytes of name.bin, which must
 * be on the include path. The assembler takes in megabytes at once, where a C array would take
 * seconds to compile. */
#pragma once

#define XL_EMBED_AS(section, symbol, file, before_end)                                 \
    __asm__(section "\n.globl " symbol ", " symbol "_end\n" symbol ": .incbin \"" file \
                    "\"\n" before_end "\n" symbol "_end: .byte 0\n.text")

#if defined(__APPLE__)
/* The linker would otherwise be free to move the end away from the data. */
#define XL_EMBED(name) XL_EMBED_AS(".const", "_" #name, #name ".bin", ".alt_entry _" #name "_end")
#elif defined(_WIN32)
#define XL_EMBED(name) XL_EMBED_AS(".section .rdata,\"dr\"", #name, #name ".bin", "")
#else
#define XL_EMBED(name) XL_EMBED_AS(".section .rodata", #name, #name ".bin", "")
#endif
