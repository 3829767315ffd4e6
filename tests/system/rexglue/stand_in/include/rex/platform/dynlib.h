#pragma once
#include <filesystem>

namespace rex::platform
{
class DynamicLibrary
{
  public:
    bool Load(const std::filesystem::path &path);
    void *GetRawSymbol(const char *name) const;

    template <typename Pointer> Pointer GetSymbol(const char *name) const
    {
        return reinterpret_cast<Pointer>(GetRawSymbol(name));
    }

  private:
    void *handle_ = nullptr;
};
} // namespace rex::platform
