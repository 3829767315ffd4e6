/* Each guest function is a host function of the same name, so the host's call stack and the
 * executable's own symbols give the guest's. That holds where generated code keeps no guest frames
 * or return addresses. A function that was inlined, or that ended in a tail call, does not show. */
#include "../host/host.h"

#include <stdio.h>

enum { FRAME_LIMIT = 48 };

typedef struct {
    const char *text;
    size_t length;
} Name;

/* The same for a function's entry and its body, in C and C++, and for the parts that compilers
 * split off. */
static Name guest_name(const char *symbol)
{
    static const char *const prefixes[] = {"__imp__", "xl_original_", "direct_"};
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
static Address guest_address(const HostSymbols *symbols, Name name)
{
    for (size_t index = 0; index < symbols->count; index++) {
        const HostSymbol *symbol = &symbols->items[index];
        Name other = guest_name(symbol->name);
        if (other.length != name.length || memcmp(other.text, name.text, name.length) != 0) {
            continue;
        }
        Address address = mapped_address(symbol->start);
        if (address) {
            return address;
        }
    }
    return 0;
}

/* Empty if the address is in none. */
static const char *symbol_at(const HostSymbols *symbols, uintptr_t host_address)
{
    HostSymbol nearest = {"", 0, 0};
    for (size_t index = 0; index < symbols->count; index++) {
        const HostSymbol *symbol = &symbols->items[index];
        if (nearest.start < symbol->start && symbol->start <= host_address &&
            host_address < symbol->end) {
            nearest = *symbol;
        }
    }
    return nearest.name;
}

void xenolith_print_backtrace(void)
{
    void *frames[FRAME_LIMIT];
    size_t count = xl_host_backtrace(frames, FRAME_LIMIT);
    HostSymbols symbols = xl_host_symbols();
    const char *inner_symbol = NULL;
    Address inner_address = 0;
    for (size_t index = 0; index < count; index++) {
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
    free(symbols.items);
}
