#pragma once
#include <rex/ppc/context.h>

namespace rex::runtime
{
class IModuleRegistrar
{
  public:
    virtual bool SetFunction(uint32_t address, PPCFunc *function) = 0;
};

class FunctionDispatcher : public IModuleRegistrar
{
  public:
    bool InitializeFunctionTable(uint32_t code_base, uint32_t code_size, uint32_t image_base,
                                 uint32_t image_size);
    bool SetFunction(uint32_t address, PPCFunc *function) override;
    PPCFunc *GetFunction(uint32_t address);
};
} // namespace rex::runtime
