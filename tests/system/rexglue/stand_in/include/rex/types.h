#pragma once
#include <cstdint>

namespace rex
{
template <typename Type> class MappedPtr
{
    Type *host_ = nullptr;
    uint32_t guest_ = 0;

  public:
    Type *host_address() const
    {
        return host_;
    }
    uint32_t guest_address() const
    {
        return guest_;
    }
};
} // namespace rex

using u32 = uint32_t;
using u64 = uint64_t;
using f64 = double;
