/* What a crash report asks of the system about the program's own machine code. */
#pragma once
#include "compiler.h"

typedef struct {
    const char *name;
    uintptr_t start, end; /* `end` may lie past other functions, if the host records no sizes */
} XlSymbol;

/* The executable, or a shared library. All is zero where nothing is known. */
typedef struct {
    char *path;
    uintptr_t start, end, bias; /* The last is what its addresses have been moved by */
    XlSymbol *symbols;          /* Of functions; none if it was stripped */
    size_t symbol_count;
    void *file; /* Mapped, since it holds the names */
    size_t file_size;
} XlHostBinary;

/* Where each running function of this thread stands, innermost first. Returns how many. */
XL_EXTERN_C XL_HIDDEN size_t xl_host_backtrace(void **places, size_t capacity);

/* The binary with code at that address. */
XL_EXTERN_C XL_HIDDEN XlHostBinary xl_host_open_binary(uintptr_t address);

#ifdef __linux__
XL_EXTERN_C XL_HIDDEN void xl_host_close_binary(XlHostBinary *binary);

/* What `addr2line -afiC` prints for the addresses, which the caller frees. May be null. */
XL_EXTERN_C XL_HIDDEN char *xl_host_source_lines(const XlHostBinary *binary,
                                                 const uintptr_t *addresses, size_t count);
#else
#define xl_host_close_binary(binary) (void)(binary)
#define xl_host_source_lines(binary, addresses, count) ((void)(addresses), (char *)0)
#endif
