/* Faults, the call stack and the executable's symbols. */
#ifdef _WIN32
#include "windows_api.h"

#include <stdio.h>

#define FAULT_STACK_OVERFLOW 0xC00000FDU

static FaultHandlers fault_handlers;

/* Comes before any __except block of host code, and so before a search through the whole stack. */
static LONG WINAPI on_any_exception(EXCEPTION_POINTERS *exception)
{
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    uintptr_t instruction = (uintptr_t)record->ExceptionAddress;
    if (record->ExceptionCode == FAULT_STACK_OVERFLOW) {
        fault_handlers.elsewhere(
            &(HostFault){"Stack overflow", record->ExceptionAddress, true, instruction});
    }
    uintptr_t offset = record->ExceptionInformation[1] - (uintptr_t)xl_base;
    if ((Status)record->ExceptionCode != STATUS_ACCESS_VIOLATION || offset >= FAULT_SPAN) {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    fault_handlers.in_guest_memory(
        (Address)offset, record->ExceptionInformation[0] == EXCEPTION_WRITE_FAULT, instruction);
    return EXCEPTION_CONTINUE_EXECUTION;
}

static LONG WINAPI on_unhandled_exception(EXCEPTION_POINTERS *exception)
{
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    char name[32];
    snprintf(name, sizeof name, "Exception 0x%08X", (unsigned)record->ExceptionCode);
    HostFault fault = {name, record->ExceptionAddress, false, (uintptr_t)record->ExceptionAddress};
    if ((Status)record->ExceptionCode == STATUS_ACCESS_VIOLATION) {
        fault.name = "Access violation";
        fault.address = (void *)record->ExceptionInformation[1];
    }
    fault_handlers.elsewhere(&fault);
    return EXCEPTION_CONTINUE_SEARCH;
}

void xl_host_catch_faults(FaultHandlers handlers)
{
    fault_handlers = handlers;
    AddVectoredExceptionHandler(TRUE, on_any_exception);
    SetUnhandledExceptionFilter(on_unhandled_exception);
}

void xl_host_begin_thread(void)
{
    SetThreadStackGuarantee(&(ULONG){FAULT_STACK_SIZE});
    /* Wine commits a whole stack at once, which leaves its guard page below that room. */
    ULONG_PTR bottom, top;
    GetCurrentThreadStackLimits(&bottom, &top);
    void *guard = (void *)(bottom + FAULT_STACK_SIZE);
    if (bottom + 2 * FAULT_STACK_SIZE < (uintptr_t)&top &&
        (uintptr_t)((NT_TIB *)NtCurrentTeb())->StackLimit < (uintptr_t)guard) {
        VirtualProtect(guard, 1, PAGE_READWRITE | PAGE_GUARD, &(DWORD){0});
    }
}

void xl_host_end_thread(void)
{
}

size_t xl_host_backtrace(void **places, size_t capacity)
{
    ULONG_PTR bottom, top;
    GetCurrentThreadStackLimits(&bottom, &top);
    CONTEXT context;
    RtlCaptureContext(&context);
    size_t count = 0;
    while (count < capacity && context.Rip && context.Rsp >= bottom && context.Rsp + 8 <= top) {
        places[count++] = (void *)context.Rip;
        /* Wine looks for an epilogue by following jumps, for ever if one leads to itself. */
        if (!IsBadReadPtr((void *)context.Rip, 2) &&
            memcmp((void *)context.Rip, "\xEB\xFE", 2) == 0) {
            break;
        }
        DWORD64 image, frame;
        void *data;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context.Rip, &image, NULL);
        if (function) {
            RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, context.Rip, function, &context, &data,
                             &frame, NULL);
        } else { /* A leaf */
            context.Rip = *(const DWORD64 *)context.Rsp;
            context.Rsp += 8;
        }
    }
    return count;
}

/* Null on failure. */
static const uint8_t *map_executable(void)
{
    static wchar_t path[0x8000];
    GetModuleFileNameW(NULL, path, COUNT_OF(path));
    HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        return NULL;
    }
    HANDLE section = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    CloseHandle(file);
    return section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
}

static const char *name_of(const IMAGE_SYMBOL *symbol, const char *long_names)
{
    return symbol->N.Name.Short
               ? xl_copy_text((const char *)symbol->N.ShortName, sizeof symbol->N.ShortName)
               : long_names + symbol->N.Name.Long;
}

/* MinGW's linkers leave a COFF symbol table in the file. Microsoft's does not. */
static XlHostBinary read_symbols(void)
{
    const uint8_t *file = map_executable();
    if (!file) {
        return (XlHostBinary){0};
    }
    const IMAGE_NT_HEADERS *headers = (const void *)(file + ((IMAGE_DOS_HEADER *)file)->e_lfanew);
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    const IMAGE_SYMBOL *symbol = (const void *)(file + headers->FileHeader.PointerToSymbolTable);
    const IMAGE_SYMBOL *end = symbol + headers->FileHeader.NumberOfSymbols;
    XlHostBinary binary = {.symbols = calloc((size_t)(end - symbol), sizeof(XlSymbol))};
    for (; binary.symbols && symbol < end; symbol += 1 + symbol->NumberOfAuxSymbols) {
        const char *name = ISFCN(symbol->Type) ? name_of(symbol, (const char *)end) : ".";
        /* Those with a dot are the compiler's own, for what a weak name stands for. */
        if (symbol->SectionNumber > 0 && *name != '.') {
            const IMAGE_SECTION_HEADER *section = &sections[symbol->SectionNumber - 1];
            uintptr_t start = (uintptr_t)GetModuleHandleW(NULL) + section->VirtualAddress;
            binary.symbols[binary.symbol_count++] =
                (XlSymbol){name, start + symbol->Value, start + section->Misc.VirtualSize};
        }
    }
    return binary;
}

/* Only the executable has generated code. Its symbols are read once, and kept. */
XlHostBinary xl_host_open_binary(uintptr_t address)
{
    static HostLock lock = HOST_LOCK_INITIALIZER;
    static XlHostBinary executable;
    (void)address;
    xl_lock(&lock);
    executable = executable.symbols ? executable : read_symbols();
    xl_unlock(&lock);
    return executable;
}
#endif
