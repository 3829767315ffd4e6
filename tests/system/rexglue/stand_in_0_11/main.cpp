/* A port on the SDK 0.11, and as much of that SDK as it needs. It loads every module at once, and
 * no image. */
#include "game_funcs.h"

#include <cstdio>
#include <dlfcn.h>
#include <map>
#include <rex/kernel/module.h>
#include <string>
#include <sys/mman.h>

static std::map<uint32_t, PPCFunc *> functions;

void rex::kernel::IFunctionRegistrar::SetFunction(uint32_t address, PPCFunc *function)
{
    functions[address] = function;
}

void rex::kernel::IModuleRegistry::RegisterRecompiledModule(const char *, const char *,
                                                            const char *name)
{
    void *library = dlopen(("lib" + std::string(name) + ".so").c_str(), RTLD_LAZY);
    auto describe = (const ppc::PPCImage *(*)())dlsym(library, "ReXGetModuleImage");
    std::printf("module %X\n", describe()->image_base);
    IFunctionRegistrar registrar;
    ((void (*)(IFunctionRegistrar *))dlsym(library, "ReXRegisterModule"))(&registrar);
}

PPCFunc *rex::ppc::ResolveFunction(uint32_t address)
{
    return functions.at(address);
}

bool rex::ppc::IsMMIOBlockAddress(uint32_t address)
{
    return address >> 16 == 0x7FC8;
}

uint32_t rex::ppc::MMIOLoad32(uint32_t address)
{
    return address + 1;
}

void rex::ppc::MMIOStore32(uint32_t address, uint32_t value)
{
    std::printf("device %X %X\n", address, value);
}

uint64_t rex::Clock::QueryGuestTickCount()
{
    return 0x71C5;
}

REX_EXTERN(rexshim_memcpy)
{
    __builtin_memcpy(base + ctx.r3.u32, base + ctx.r4.u32, ctx.r5.u32);
}

REX_EXTERN(__imp__XexLoadImage)
{
    ctx.r3.u64 = 0;
}

int main()
{
    for (const PPCFuncMapping *row = kPPCFuncMappings; row->address; row++) {
        functions[row->address] = row->host;
    }
    std::printf("flags %d %d\n", kPPCImageConfig.codegen_flags.cr_as_local,
                kPPCImageConfig.codegen_flags.skip_lr);
    rex::kernel::IModuleRegistry modules;
    kPPCImageConfig.register_modules(modules);
    static PPCContext context;
    context.r1.u64 = 0x70000000;
    xstart(context, (uint8_t *)mmap(nullptr, 0x100001000, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

REX_EXTERN(__imp__XexUnloadImage)
{
}

REX_EXTERN(__imp__XexGetProcedureAddress)
{
}
