#pragma once

namespace rex::system
{
class KernelState
{
  public:
    void RegisterRecompiledModule(const char *name, const char *path, const char *library);
};
} // namespace rex::system
