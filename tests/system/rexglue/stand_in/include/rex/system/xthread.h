#pragma once
#include <cstdint>
#include <string_view>

#include <rex/ppc/context.h>
#include <rex/thread/fiber.h>

namespace rex::system
{
struct X_KTHREAD {
    uint32_t exit_status;
};

class XThread
{
  public:
    struct State {
        PPCContext *context() const;
    };

    static XThread *GetCurrentThread();
    static bool IsInThread();
    /* These three are only for the current thread. */
    thread::Fiber *main_fiber() const;
    const State *thread_state() const;
    void set_name(std::string_view name);

    template <typename Object> Object *guest_object()
    {
        return &object_;
    }

  private:
    X_KTHREAD object_{};
};
} // namespace rex::system
