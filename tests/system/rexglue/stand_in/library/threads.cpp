/* Guest threads and fibers. As with the SDK, the fibers of a thread share its context. */
#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <thread>
#include <utility>

#include <rex/memory/utils.h>
#include <rex/system/xthread.h>
#include <rex/thread/fiber.h>

#include "stand_in.h"

using namespace stand_in;

namespace
{
enum : uint32_t { GUARD_SIZE = 0x10000, STACK_SIZE = 0x40000, HOST_STACK_SIZE = 0x100000 };
/* Of the block at r13, and of the thread's object */
enum : uint32_t { STACK_LIMIT_FIELD = 0x74, THREAD_FIELD = 0x100, FIBER_FIELD = 0x164 };

/* Between the stack pointer and the frame of a callback */
constexpr uint32_t MARGIN = 176;

struct Fiber {
    rex::thread::Fiber *host;
    PPCContext registers;
    uint32_t stack_limit, routine;
};

thread_local PPCContext context;
thread_local rex::system::XThread own_thread;
/* Each by a guest address of its own */
std::map<uint32_t, std::thread> threads;
std::map<uint32_t, Fiber> fibers;

/* Returns its lowest address. Each lies above the last, between guards. */
uint32_t allocate_stack(uint32_t size)
{
    static std::atomic<uint32_t> next = 0x70000000;
    uint32_t guard = next.fetch_add(2 * GUARD_SIZE + size);
    for (uint32_t start : {guard, guard + GUARD_SIZE + size}) {
        rex::memory::Protect(guest_memory() + start, GUARD_SIZE,
                             rex::memory::PageAccess::kNoAccess);
    }
    return guard + GUARD_SIZE;
}

uint32_t running_fiber_field()
{
    return load_word(context.r13.u32 + THREAD_FIELD) + FIBER_FIELD;
}

void start_thread(uint32_t routine, uint32_t argument)
{
    uint32_t limit = allocate_stack(STACK_SIZE);
    context.r1.u64 = limit + STACK_SIZE + MARGIN; /* A thread starts with none */
    context.r13.u64 = allocate_page();
    store_word(context.r13.u32 + STACK_LIMIT_FIELD, limit);
    store_word(context.r13.u32 + THREAD_FIELD, allocate_page());
    call_guest(routine, argument, 0);
}

void start_fiber(void *)
{
    const Fiber &fiber = fibers.at(load_word(running_fiber_field()));
    call_guest(fiber.routine, fiber.registers.r3.u32, 0);
}
} // namespace

uint32_t stand_in::call_guest(uint32_t address, uint32_t first, uint32_t second)
{
    PPCFunc *function = rex::Runtime::instance()->function_dispatcher()->GetFunction(address);
    if (!function) {
        REXLOG_ERROR("nothing can be called at {:08X}", address);
        return 0;
    }
    uint64_t link = std::exchange(context.lr, CALLBACK_LINK);
    context.r1.u64 -= MARGIN;
    context.r3.u64 = first;
    context.r4.u64 = second;
    function(context, guest_memory());
    context.r1.u64 += MARGIN;
    context.lr = link;
    return context.r3.u32;
}

void stand_in::run_thread(uint32_t entry)
{
    start_thread(entry, 0);
    own_thread.guest_object<rex::system::X_KTHREAD>()->exit_status = context.r3.u32;
}

bool rex::system::XThread::IsInThread()
{
    return true; /* Every thread has a context here */
}

rex::system::XThread *rex::system::XThread::GetCurrentThread()
{
    return &own_thread;
}

const rex::system::XThread::State *rex::system::XThread::thread_state() const
{
    static const State state;
    return &state;
}

PPCContext *rex::system::XThread::State::context() const
{
    return &::context;
}

void rex::system::XThread::set_name(std::string_view name)
{
    pthread_setname_np(pthread_self(), std::string(name).c_str());
}

/* No thread has a number here. */
rex::system::XThread *rex::system::KernelState::GetThreadByID(uint32_t)
{
    return nullptr;
}

REX_EXTERN(__imp__ExCreateThread)
{
    uint32_t handle = allocate_page();
    threads[handle] = std::thread(start_thread, ctx.r7.u32, ctx.r8.u32);
    store_word(ctx.r3.u32, handle);
    ctx.r3.u64 = 0;
}

/* Only for threads */
REX_EXTERN(__imp__NtWaitForSingleObjectEx)
{
    threads.at(ctx.r3.u32).join();
    ctx.r3.u64 = 0;
}

REX_EXTERN(__imp__MmCreateKernelStack)
{
    ctx.r3.u64 = allocate_stack(ctx.r3.u32) + ctx.r3.u32;
}

REX_EXTERN(__imp__MmDeleteKernelStack)
{
    ctx.r3.u64 = 0;
}

/* As with the SDK, this is for the thread's own context, whichever it is called with. */
REX_EXTERN(__imp__KeSetCurrentStackPointers)
{
    store_word(context.r13.u32 + STACK_LIMIT_FIELD, ctx.r7.u32);
    context.r1.u64 = ctx.r3.u32;
}

REX_EXTERN(__imp__ExTerminateThread)
{
    pthread_exit(nullptr);
}

REX_EXTERN(rexcrt_ConvertThreadToFiber)
{
    ctx.r3.u64 = allocate_page();
    fibers[ctx.r3.u32].host = own_thread.main_fiber();
    fibers[ctx.r3.u32].stack_limit = load_word(ctx.r13.u32 + STACK_LIMIT_FIELD);
    store_word(running_fiber_field(), ctx.r3.u32);
}

REX_EXTERN(rexcrt_CreateFiber)
{
    ctx.r3.u64 = allocate_page();
    Fiber &fiber = fibers[ctx.r3.u32];
    fiber.stack_limit = allocate_stack(STACK_SIZE);
    fiber.routine = ctx.r4.u32;
    fiber.registers.r1.u64 = fiber.stack_limit + STACK_SIZE;
    fiber.registers.r3 = ctx.r5;
    fiber.host = rex::thread::Fiber::Create(HOST_STACK_SIZE, start_fiber, nullptr);
}

REX_EXTERN(rexcrt_DeleteFiber)
{
    fibers.at(ctx.r3.u32).host->Destroy();
    fibers.erase(ctx.r3.u32);
}

/* The SDK does not keep the condition register or LR. */
REX_EXTERN(rexcrt_SwitchToFiber)
{
    Fiber &old = fibers.at(load_word(running_fiber_field())), &next = fibers.at(ctx.r3.u32);
    store_word(running_fiber_field(), ctx.r3.u32);
    store_word(ctx.r13.u32 + STACK_LIMIT_FIELD, next.stack_limit);
    old.registers = context;
    context.r1 = next.registers.r1;
    std::copy_n(&next.registers.r14, 18, &context.r14);
    std::copy_n(&next.registers.f14, 18, &context.f14);
    std::copy_n(&next.registers.v14, 18, &context.v14);
    std::copy_n(&next.registers.v64, 64, &context.v64);
    rex::thread::Fiber::SwitchTo(next.host);
}
