/* For writing hooks: ReXGlue's REX_MIDASM_ declarations, and in C++ typed overrides and calls. */
#pragma once
#include "host.h"
#include "midasm.h"
#include "program.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

#ifdef __cplusplus
#include <tuple>
#include <type_traits>
#include <utility>

/* A parameter that is both the host's pointer and the guest's address. */
template <typename Type> struct MappedPtr {
    XlMappedPointer pointer;

    Type *host_address() const
    {
        return static_cast<Type *>(pointer.host);
    }
    uint32_t guest_address() const
    {
        return pointer.guest;
    }
    Type *operator->() const
    {
        return host_address();
    }
    explicit operator bool() const
    {
        return pointer.guest != 0;
    }
};

namespace xenolith
{

/* A number in guest memory. */
template <typename Type> struct BigEndian {
    static_assert(std::is_arithmetic_v<Type> || std::is_enum_v<Type>);
    uint8_t bytes[sizeof(Type)] __attribute__((aligned(sizeof(Type))));

    operator Type() const
    {
        Type value;
        reverse(&value, bytes);
        return value;
    }

    BigEndian &operator=(Type value)
    {
        reverse(bytes, &value);
        return *this;
    }

  private:
    static void reverse(void *to, const void *from)
    {
        for (size_t i = 0; i < sizeof(Type); i++) {
            static_cast<uint8_t *>(to)[i] =
                static_cast<const uint8_t *>(from)[sizeof(Type) - 1 - i];
        }
    }
};

namespace detail
{

template <typename Type> constexpr bool is_mapped = false;
template <typename Type> inline constexpr bool is_mapped<MappedPtr<Type>> = true;
template <typename Type> constexpr bool is_vector = std::is_same_v<Type, PPCVRegister>;

template <typename Type> Type from_word(uint8_t *base, uint64_t word)
{
    if constexpr (std::is_pointer_v<Type>) {
        return static_cast<Type>(xl_map_pointer(base, uint32_t(word)).host);
    } else if constexpr (is_mapped<Type>) {
        return Type{xl_map_pointer(base, uint32_t(word))};
    } else {
        static_assert(std::is_integral_v<Type> || std::is_enum_v<Type>,
                      "pass a number, a pointer into guest memory or a PPCVRegister");
        return static_cast<Type>(std::is_same_v<Type, bool> ? uint8_t(word) : word);
    }
}

template <typename Type>
uint64_t to_word([[maybe_unused]] uint8_t *base, [[maybe_unused]] Type value)
{
    if constexpr (std::is_null_pointer_v<Type>) {
        return 0;
    } else if constexpr (std::is_pointer_v<Type>) {
        uint64_t address = value ? uintptr_t(value) - uintptr_t(base) : 0;
        if (address >= PPC_MEMORY_SIZE) {
            xenolith_stop("the guest cannot be given a pointer to host memory");
        }
        return address;
    } else if constexpr (is_mapped<Type>) {
        return value.guest_address();
    } else {
        return static_cast<uint64_t>(value);
    }
}

/* Walks a list of arguments. Each but a vector has a slot: r3 to r10, then 8 bytes of the caller's
 * frame. A float leaves its slot unused and travels in the next of f1 to f13. A result is where a
 * first argument would be. */
struct Arguments {
    enum : uint32_t { REGISTER_SLOTS = 8, FIRST_STACK_SLOT = 0x50, MOST_OF_A_KIND = 13 };
    PPCContext &ctx;
    uint8_t *base;
    uint32_t slots = 0, floats = 0, vectors = 0;

    /* The members of one kind are adjacent. */
    template <typename Member> Member &member(size_t first, uint32_t index)
    {
        return reinterpret_cast<Member *>(reinterpret_cast<char *>(&ctx) + first)[index];
    }

    uint32_t stack_address(uint32_t slot) const
    {
        return ctx.r1.u32 + FIRST_STACK_SLOT + 8 * (slot - REGISTER_SLOTS);
    }

    template <typename Type> Type take()
    {
        if constexpr (std::is_same_v<Type, PPCContext &>) {
            return ctx;
        } else if constexpr (is_vector<Type>) {
            return member<PPCVRegister>(offsetof(PPCContext, v1), vectors++);
        } else if constexpr (std::is_floating_point_v<Type>) {
            slots++;
            return Type(member<PPCRegister>(offsetof(PPCContext, f1), floats++).f64);
        } else {
            uint32_t slot = slots++;
            return from_word<Type>(base,
                                   slot < REGISTER_SLOTS
                                       ? member<PPCRegister>(offsetof(PPCContext, r3), slot).u64
                                       : PPC_LOAD_U64(stack_address(slot)));
        }
    }

    template <typename Type> void put(Type value)
    {
        if constexpr (is_vector<Type>) {
            member<PPCVRegister>(offsetof(PPCContext, v1), vectors++) = value;
        } else if constexpr (std::is_floating_point_v<Type>) {
            slots++;
            member<PPCRegister>(offsetof(PPCContext, f1), floats++).f64 = value;
        } else if (slots < REGISTER_SLOTS) {
            member<PPCRegister>(offsetof(PPCContext, r3), slots++).u64 = to_word(base, value);
        } else {
            PPC_STORE_U64(stack_address(slots++), to_word(base, value));
        }
    }
};

template <typename... Types> constexpr void check_counts()
{
    static_assert((0 + ... + std::is_floating_point_v<Types>) <= Arguments::MOST_OF_A_KIND &&
                      (0 + ... + is_vector<Types>) <= Arguments::MOST_OF_A_KIND,
                  "only 13 floats and 13 vectors travel in registers");
}

} // namespace detail

/* Calls a host function with the guest's arguments, and gives the guest its result. A parameter of
 * the type PPCContext & gets the context and takes no slot. */
template <typename Result, typename... Parameters>
void serve(Result (*function)(Parameters...), PPCContext &ctx, uint8_t *base)
{
    detail::check_counts<Parameters...>();
    [[maybe_unused]] detail::Arguments incoming{ctx, base};
    std::tuple<Parameters...> arguments{incoming.take<Parameters>()...};
    /* Host arithmetic must not run in the vector unit's mode, which flushes denormals. */
    ctx.fpscr.disableFlushMode();
    if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
    } else {
        detail::Arguments{ctx, base}.put(std::apply(function, arguments));
    }
}

/* Calls a guest function. It has registers of its own and a frame below the stack pointer of
 * `caller`, so any hook may do this. */
template <typename Result = void, typename... Types>
Result call(PPCFunc *function, PPCContext &caller, uint8_t *base, Types... arguments)
{
    /* Leaves alone what a leaf keeps below its stack pointer. */
    constexpr uint32_t frame_size = 0x200 + 16 * sizeof...(Types);
    detail::check_counts<Types...>();
    PPCContext ctx{};
    ctx.r1.u64 = caller.r1.u32 - frame_size;
    ctx.r2 = caller.r2;
    ctx.r13 = caller.r13;
    ctx.msr = caller.msr;
    ctx.fpscr = caller.fpscr;
    PPC_STORE_U32(ctx.r1.u32, caller.r1.u32);
    [[maybe_unused]] detail::Arguments outgoing{ctx, base};
    (outgoing.put(arguments), ...);
    PPCContext *outer = xl_enter_context(&ctx);
    function(ctx, base);
    xl_enter_context(outer);
    caller.fpscr = ctx.fpscr;
    caller.fpscr.disableFlushMode();
    if constexpr (!std::is_void_v<Result>) {
        return detail::Arguments{ctx, base}.take<Result>();
    }
}

} // namespace xenolith

/* Overrides a guest function or an import with a host function that has typed parameters. */
#define XL_HOOK(name, function)                 \
    PPC_FUNC(name)                              \
    {                                           \
        ::xenolith::serve(function, ctx, base); \
    }
#endif
