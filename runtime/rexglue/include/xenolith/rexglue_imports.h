/* What one of the game's binaries imports from another, which the SDK's loader leaves unbound. As
 * on the console, the other one is loaded before this one starts, and for as long as it stays. */
#pragma once
#include <cstring>
#include <utility>

#include "rexglue_handlers.h"

#if XL_SDK_KERNEL_IS_KNOWN
#include <rex/memory/utils.h>
#endif

PPC_FUNC(__imp__XexLoadImage);
PPC_FUNC(__imp__XexUnloadImage);
PPC_FUNC(__imp__XexGetProcedureAddress);

struct XlLibrary {
    const char *path;    /* Null for the executable */
    uint32_t handle = 0; /* While this binary has it loaded. To the kernel, 0 is the executable. */
};

struct XlImport {
    const char *library_name; /* Null ends the list */
    uint32_t ordinal = 0, record_address = 0, thunk_address = 0;
    XlLibrary *library = nullptr; /* Null if it is none of the game's binaries */
    PPCFunc *function = nullptr;
};

XL_HIDDEN extern XlImport xl_imports[];

/* For calls of the kernel between two guest instructions. They use the thread's own context, from
 * which the SDK takes the stack pointer when it runs a module's entry point. */
class XlKernelFrame
{
  public:
    XlKernelFrame(PPCContext &context, uint8_t *memory, size_t room)
        : ctx(context), saved(context), base(memory)
    {
        ctx.r1.u64 = (uint32_t)(ctx.r1.u32 - room - 2 * MARGIN) & ~15U;
        PPC_STORE_U32(ctx.r1.u32, saved.r1.u32);
        ctx.lr = 0; /* For a caller, the SDK would wrap each export in a thunk */
    }

    ~XlKernelFrame()
    {
        saved.fpscr = ctx.fpscr;
        ctx = saved;
    }

    uint32_t room() const
    {
        return ctx.r1.u32 + MARGIN;
    }

    /* Returns the status. */
    uint32_t call(PPCFunc *routine, uint32_t first, uint32_t second = 0, uint32_t third = 0,
                  uint32_t fourth = 0)
    {
        ctx.r3.u64 = first;
        ctx.r4.u64 = second;
        ctx.r5.u64 = third;
        ctx.r6.u64 = fourth;
        routine(ctx, base);
        return ctx.r3.u32;
    }

  private:
    enum { MARGIN = 0x100 };
    PPCContext &ctx, saved;
    uint8_t *base;
};

static void xl_load_library(PPCContext &context, uint8_t *base, XlLibrary *library)
{
    enum { LOAD_AS_DLL = 8 };
    if (!library->path || library->handle) {
        return;
    }
    size_t size = std::strlen(library->path) + 1;
    XlKernelFrame frame(context, base, sizeof library->handle + size);
    uint32_t handle = frame.room(), path = handle + sizeof library->handle;
    std::memcpy(XL_HOST_ADDRESS(path), library->path, size);
    uint32_t status = frame.call(__imp__XexLoadImage, path, LOAD_AS_DLL, 0, handle);
    if (status != 0) {
        xenolith_stop("%s, which the game imports from, cannot be loaded (status 0x%08X)",
                      library->path, status);
    }
    library->handle = PPC_LOAD_U32(handle);
}

#if XL_SDK_KERNEL_IS_KNOWN
/* The SDK has already made the page read-only. */
static void xl_fill_record(uint8_t *base, uint32_t record, uint32_t value)
{
    using rex::memory::PageAccess;
    size_t size = rex::memory::page_size();
    void *page = (void *)((uintptr_t)XL_HOST_ADDRESS(record) / size * size);
    PageAccess access = PageAccess::kNoAccess;
    rex::memory::Protect(page, size, PageAccess::kReadWrite, &access);
    PPC_STORE_U32(record, value);
    if (access == PageAccess::kReadOnly) {
        rex::memory::Protect(page, size, access);
    }
}
#else /* The SDK fills it. */
#define xl_fill_record(base, record, value) (void)0
#endif

static void xl_bind_import(PPCContext &context, uint8_t *base, XlImport *import)
{
    if (!import->library) {
        return;
    }
    xl_load_library(context, base, import->library);
    XlKernelFrame frame(context, base, sizeof(uint32_t));
    bool is_exported = frame.call(__imp__XexGetProcedureAddress, import->library->handle,
                                  import->ordinal, frame.room()) == 0;
    uint32_t address = PPC_LOAD_U32(frame.room());
    if (!is_exported && !import->thunk_address) {
        xenolith_stop("%s does not export the variable with the ordinal %u", import->library_name,
                      import->ordinal);
    }
    if (import->record_address) {
        xl_fill_record(base, import->record_address,
                       import->thunk_address ? import->thunk_address : address);
    }
    if (is_exported && import->thunk_address) {
        import->function = xl_resolve_elsewhere(context, address);
    }
}

[[maybe_unused]] static void xl_bind_imports(PPCContext &context, uint8_t *base)
{
    for (XlImport *import = xl_imports; import->library_name; import++) {
        xl_bind_import(context, base, import);
    }
}

[[maybe_unused]] static void xl_release_imports(PPCContext &context, uint8_t *base)
{
    for (XlImport *import = xl_imports; import->library_name; import++) {
        import->function = nullptr;
        if (import->library && import->library->handle) {
            XlKernelFrame(context, base, 0)
                .call(__imp__XexUnloadImage, std::exchange(import->library->handle, 0));
        }
    }
}

/* For a module with no entry point, or one that is called before its own has run. */
[[maybe_unused]] static XL_COLD void xl_bind_late(PPCContext &context, uint8_t *base,
                                                  XlImport *import, const char *name)
{
    xl_bind_import(context, base, import);
    if (!import->function) {
        xenolith_stop("ordinal %u of %s, called from 0x%08X, is not implemented; %sdefine it with "
                      "REX_HOOK_RAW(%s)",
                      import->ordinal, import->library_name, (uint32_t)context.lr - 4,
                      import->library ? "" : "add that file to [[modules]], or ", name);
    }
}

#define XL_IMPORT_THUNK(name, index)                            \
    PPC_FUNC(name);                                             \
    PPC_WEAK_FUNC(name)                                         \
    {                                                           \
        if (XL_UNLIKELY(!xl_imports[index].function)) {         \
            xl_bind_late(ctx, base, &xl_imports[index], #name); \
        }                                                       \
        xl_imports[index].function(ctx, base);                  \
    }
