#pragma once
#include <cstdint>

namespace rex::system
{
class XThread;

class KernelState
{
  public:
    void RegisterRecompiledModule(const char *name, const char *path, const char *library);
    XThread *GetThreadByID(uint32_t number);
};
} // namespace rex::system
