#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace rex::system
{
struct X_KTHREAD {
    uint32_t exit_status;
};

class XThread
{
  public:
    static XThread *GetCurrentThread();

    void set_name(std::string_view name)
    {
        name_ = name;
    }
    const std::string &name() const
    {
        return name_;
    }
    template <typename Object> Object *guest_object()
    {
        return &object_;
    }

  private:
    X_KTHREAD object_{};
    std::string name_;
};
} // namespace rex::system
