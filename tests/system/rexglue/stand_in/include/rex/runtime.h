#pragma once
#include <string>

#include <rex/system/function_dispatcher.h>
#include <rex/system/kernel_state.h>
#include <rex/system/xmemory.h>

namespace rex
{
struct RuntimeConfig {
    std::string gpu_plugin;
};

class Runtime
{
  public:
    static Runtime *instance();
    memory::Memory *memory() const;
    system::KernelState *kernel_state() const;
    runtime::FunctionDispatcher *function_dispatcher() const;
    uint8_t *virtual_membase() const;
};
} // namespace rex
