/* Each guest function is a host function of the same name, so the host's call stack and the
 * executable's own symbols give the guest's. That holds where generated code keeps no guest frames
 * or return addresses. A function that was inlined, or that ended in a tail call, does not show. */
#include "kernel.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAME_LIMIT = 48 };

typedef struct {
    const ElfW(Sym) * first, *end;
    const char *names;
    uintptr_t bias; /* From a symbol's value to its address */
} Symbols;

typedef struct {
    const char *text;
    size_t length;
} Name;

static int note_bias(struct dl_phdr_info *executable, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = executable->dlpi_addr;
    return 1;
}

/* Empty if the executable was stripped. */
static Symbols read_symbols(void)
{
    Symbols symbols = {0};
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return symbols;
    }
    const char *file =
        mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED) {
        return symbols;
    }
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (unsigned index = 0; index < header->e_shnum; index++) {
        if (sections[index].sh_type == SHT_SYMTAB) {
            symbols.first = (const void *)(file + sections[index].sh_offset);
            symbols.end = symbols.first + sections[index].sh_size / sizeof *symbols.first;
            symbols.names = file + sections[sections[index].sh_link].sh_offset;
        }
    }
    dl_iterate_phdr(note_bias, &symbols.bias);
    return symbols;
}

/* The same for a function's entry and its body, in C and C++, and for the parts that compilers
 * split off. */
static Name guest_name(const char *symbol)
{
    static const char *const prefixes[] = {"__imp__", "direct_"};
    Name name = {symbol, strcspn(symbol, ".")};
    if (strncmp(symbol, "_Z", 2) == 0) {
        char *text;
        size_t length = strtoul(symbol + (symbol[2] == 'L' ? 3 : 2), &text, 10);
        name = (Name){text, strnlen(text, length)};
    }
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        size_t length = strlen(prefixes[index]);
        if (name.length > length && strncmp(name.text, prefixes[index], length) == 0) {
            name = (Name){name.text + length, name.length - length};
        }
    }
    return name;
}

static Address mapped_address(uintptr_t function)
{
    for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
        for (const PPCFuncMapping *entry = xenolith_program.modules[index].program->functions;
             entry->guest; entry++) {
            if ((uintptr_t)entry->host == function) {
                return (Address)entry->guest;
            }
        }
    }
    return 0;
}

/* 0 unless a function table has a function of that name. */
static Address guest_address(const Symbols *symbols, Name name)
{
    for (const ElfW(Sym) *symbol = symbols->first; symbol != symbols->end; symbol++) {
        Name other = guest_name(symbols->names + symbol->st_name);
        if (other.length != name.length || memcmp(other.text, name.text, name.length) != 0) {
            continue;
        }
        Address address = mapped_address(symbols->bias + symbol->st_value);
        if (address) {
            return address;
        }
    }
    return 0;
}

/* Empty if the address is in none. */
static const char *symbol_at(const Symbols *symbols, uintptr_t host_address)
{
    for (const ElfW(Sym) *symbol = symbols->first; symbol != symbols->end; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            host_address - symbols->bias - symbol->st_value < symbol->st_size) {
            return symbols->names + symbol->st_name;
        }
    }
    return "";
}

void xenolith_print_backtrace(void)
{
    void *frames[FRAME_LIMIT];
    int count = backtrace(frames, FRAME_LIMIT);
    Symbols symbols = read_symbols();
    const char *inner_symbol = NULL;
    Address inner_address = 0;
    for (int index = 0; index < count; index++) {
        /* A return address can lie just past its function. No function faults on its first byte,
         * short of a full stack. */
        const char *symbol = symbol_at(&symbols, (uintptr_t)frames[index] - 1);
        Name name = guest_name(symbol);
        Address address = name.length ? guest_address(&symbols, name) : 0;
        /* An entry and the body that it calls are one guest frame. */
        if (address && (address != inner_address || symbol == inner_symbol)) {
            fprintf(stderr, "  in %.*s (0x%08X)\n", (int)name.length, name.text, address);
        }
        inner_symbol = symbol;
        inner_address = address;
    }
    if (count == FRAME_LIMIT) {
        fputs("  and more\n", stderr);
    }
}
