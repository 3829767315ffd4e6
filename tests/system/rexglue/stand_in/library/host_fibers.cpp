/* Host stacks to switch between. */
#include <memory>
#include <ucontext.h>

#include <rex/system/xthread.h>
#include <rex/thread/fiber.h>

using rex::thread::Fiber;

namespace
{
struct HostFiber : Fiber {
    ucontext_t context;
    std::unique_ptr<char[]> stack;
    void (*entry)(void *);
    void *argument;
};

thread_local HostFiber first;
thread_local HostFiber *running;
} // namespace

Fiber *Fiber::Create(size_t stack_size, void (*entry)(void *), void *argument)
{
    auto *fiber =
        new HostFiber{{}, {}, std::make_unique_for_overwrite<char[]>(stack_size), entry, argument};
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack.get(), 0, stack_size};
    makecontext(&fiber->context, [] { running->entry(running->argument); }, 0);
    return fiber;
}

void Fiber::SwitchTo(Fiber *target)
{
    HostFiber *old = running ? running : &first;
    running = static_cast<HostFiber *>(target);
    swapcontext(&old->context, &running->context);
}

void Fiber::Destroy()
{
    delete static_cast<HostFiber *>(this);
}

Fiber *rex::system::XThread::main_fiber() const
{
    return &first;
}
