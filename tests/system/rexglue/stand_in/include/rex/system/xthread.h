#pragma once
#include <string>
#include <string_view>

namespace rex::system
{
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

  private:
    std::string name_;
};
} // namespace rex::system
