/* The stand-in's library. It maps no image, so a guest must keep its data on the stack. */
#include "sdk.h"

#include <dlfcn.h>
#include <map>
#include <string>
#include <sys/mman.h>

namespace
{
uint8_t *memory;
std::map<uint32_t, PPCFunc *> functions;
std::string module_library;

struct Registrar : rex::runtime::IModuleRegistrar {
    const rex::PPCImageInfo &image;

    explicit Registrar(const rex::PPCImageInfo &info) : image(info)
    {
    }

    bool SetFunction(uint32_t address, PPCFunc *function) override
    {
        auto table = (PPCFunc **)(memory + image.image_base + image.image_size);
        table[(address - image.code_base) / 4] = functions[address] = function;
        return true;
    }
};

void report_missing(PPCContext &context, uint8_t *)
{
    REX_FATAL("no function at", context.last_indirect_target);
}

bool is_register(uint32_t address)
{
    return address >> 16 == 0x7FC8;
}
} // namespace

void rex::system::KernelState::RegisterRecompiledModule(const char *name, const char *path,
                                                        const char *library)
{
    log_values("module", name, path, library);
#ifdef ACTS_AS_0_8
    module_library = filesystem::GetExecutableFolder() / (std::string("lib") + library + ".so");
#else
    module_library = library;
#endif
}

PPCFunc *rex::runtime::ResolveIndirectFunction(uint32_t address)
{
    return functions.count(address) ? functions[address] : report_missing;
}

rex::runtime::MMIOHandler *rex::runtime::MMIOHandler::global_handler()
{
    static MMIOHandler handler;
    return &handler;
}

bool rex::runtime::MMIOHandler::CheckLoad(uint32_t address, uint32_t *value)
{
    *value = address + 1;
    return is_register(address);
}

bool rex::runtime::MMIOHandler::CheckStore(uint32_t address, uint32_t value)
{
    return is_register(address) && std::printf("device %X %X\n", address, value);
}

uint64_t rex::chrono::Clock::QueryGuestTickCount()
{
    return 0x71C5;
}

std::recursive_mutex &rex::thread::global_critical_region::mutex()
{
    static std::recursive_mutex shared;
    return shared;
}

REX_EXTERN(rexcrt_memcpy)
{
    __builtin_memcpy(base + ctx.r3.u32, base + ctx.r4.u32, ctx.r5.u32);
}

REX_EXTERN(__imp__XexLoadImage)
{
    void *library = dlopen(module_library.c_str(), RTLD_NOW);
    if (!library) {
        REX_FATAL(dlerror());
    }
    auto describe = (const rex::PPCImageInfo *(*)())dlsym(library, "ReXModule_GetImageInfo");
    Registrar registrar(*describe());
    ((void (*)(rex::runtime::IModuleRegistrar *))dlsym(library, "ReXModule_Register"))(&registrar);
    ctx.r3.u64 = 0;
}

void run_title(const rex::PPCImageInfo &image, PPCFunc *entry)
{
    memory = (uint8_t *)mmap(nullptr, 0x100001000, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Registrar registrar(image);
    for (const PPCFuncMapping *row = image.func_mappings; row->guest; row++) {
        registrar.SetFunction(row->guest, row->host);
    }
    rex::system::KernelState kernel;
    if (image.register_modules) {
        image.register_modules(&kernel);
    }
    static PPCContext context;
    context.r1.u64 = 0x70000000;
    entry(context, memory);
}
