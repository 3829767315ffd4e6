/* Calls, tail calls and returns in generated code. ppc_config.h comes first. */
#pragma once
#include "callers.h"
#include "program.h"

#define CTX XL_OBJECT(ctx)

/* The low word of LR. A return address does not fit the immediate of a 64-bit store, so compilers
 * would keep one in a register all through the function and derive the others from it. */
#define XL_LINK() (*(XlGuest32 *)&CTX.lr)
#define XL_SET_LINK(address) (XL_LINK() = (uint32_t)(address))

/* Swift's convention has one parameter in a register that calls preserve, so the context stays
 * there from function to function. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define XL_CONVENTION __attribute__((swiftcall))
#define XL_PRESERVED __attribute__((swift_context))
#else
#define XL_CONVENTION
#define XL_PRESERVED
#endif

/* A function that is called by value. The tool has already inlined what is worth it. */
#define XL_PLAIN XL_REFERENCE(PPCContext) __restrict ctx, uint8_t *base
#define XL_GUEST XL_PRESERVED XL_PLAIN
#define XL_DIRECT XL_C_FUNCTION XL_HIDDEN XL_CONVENTION __attribute__((noinline))

#define XL_SHARED_ENTRY __attribute__((noinline))

/* GCC before 15 has no such guarantee, but makes these calls jumps when it optimises. XL_HANDS_OVER
 * marks a function in a cycle of them, which has to be optimised for that reason. */
#if __has_attribute(musttail)
#define XL_HANDS_OVER
/* Without the braces, C would give the attribute to a label before it. */
#define XL_TAIL_CALL(function)                                \
    do {                                                      \
        __attribute__((musttail)) return function(ctx, base); \
    } while (0)
#else
#ifdef __OPTIMIZE__
#define XL_HANDS_OVER __attribute__((optimize("optimize-sibling-calls")))
#else
#define XL_HANDS_OVER __attribute__((optimize("O2")))
#endif
#define XL_TAIL_CALL(function) return function(ctx, base)
#endif

/* Ports put functions of their own at addresses just past the code. */
#ifndef XL_TABLE_SPAN
#define XL_TABLE_SPAN (PPC_CODE_SIZE + XL_SPARE_CODE)
#endif
#ifndef XL_MISSING_FUNCTION
#define XL_MISSING_FUNCTION(target, address) xenolith_missing_function(target, address)
#endif

XL_INLINE PPCFunc *xl_find_function(uint8_t *base, uint32_t target, uint32_t span)
{
    return target - (uint32_t)PPC_CODE_BASE < span ? PPC_LOOKUP_FUNC(base, target) : 0;
}

XL_INLINE PPCFunc *xl_resolve(XL_PLAIN, uint32_t target, uint32_t address)
{
    if (!XL_UNLIKELY(target - (uint32_t)PPC_CODE_BASE >= (uint32_t)XL_TABLE_SPAN)) {
        PPCFunc *function = PPC_LOOKUP_FUNC(base, target);
        if (!XL_UNLIKELY(!function)) {
            return function;
        }
    }
    return XL_MISSING_FUNCTION(target, address);
}

/* What a profile has seen: how often a branch is taken, and where an indirect call leads. No chance
 * is 0, for which GCC would stop optimising. */
#define XL_CHANCE(condition, percent) \
    __builtin_expect_with_probability(!!(condition), 1, (percent) * 0.00999 + 0.0005)
#define XL_GUESS(address, name) \
    PPC_FUNC(name);             \
    static PPCFunc *const xl_guess_##address __attribute__((unused)) = name;

#ifdef XL_OWN_INDIRECT_CALL
/* Host code may have put another function in the table. */
#define XL_LEADS_TO(target, address) \
    ((target) == (address) && !XL_UNLIKELY(PPC_LOOKUP_FUNC(base, address) != xl_guess_##address))
#define XL_CALL_INDIRECT(target, address) xl_resolve(ctx, base, target, address)(ctx, base)
#define XL_TAIL_CALL_INDIRECT(target, address) XL_TAIL_CALL(xl_resolve(ctx, base, target, address))
#else
#define XL_CALL_INDIRECT(target, address)  \
    do {                                   \
        uint32_t xl_target = target;       \
        PPC_CALL_INDIRECT_FUNC(xl_target); \
    } while (0)
#define XL_LEADS_TO(target, address) ((void)(target), false)
#define XL_TAIL_CALL_INDIRECT(target, address) \
    do {                                       \
        XL_CALL_INDIRECT(target, address);     \
        return;                                \
    } while (0)
#endif

/* The guest must have come back with r1 and LR as they were when this function was entered. */
#define XL_CHECK_RETURN(stack, link, address)                                   \
    do {                                                                        \
        if (XL_UNLIKELY(CTX.r1.u32 != (stack) || (XL_LINK() ^ (link)) & ~3U)) { \
            xl_stray_return(address, XL_LINK());                                \
        }                                                                       \
    } while (0)
#define XL_CHECK_LINK(address) XL_CHECK_RETURN(CTX.r1.u32, (address) + 4U, address)

/* A jump with the frame open: its target pops that, and returns for this function. */
#define XL_JUMP_AND_RETURN(target, stack, link, address)      \
    do {                                                      \
        uint64_t xl_outer = xl_excuse_caller(XL_CALL_SITE()); \
        XL_CALL_INDIRECT(target, address);                    \
        xl_excuse_caller(xl_outer);                           \
        XL_CHECK_RETURN(stack, link, address);                \
    } while (0)

/* A blrl may lead to code that is no whole function. */
#define XL_CALL_THROUGH_LINK(target, address)          \
    do {                                               \
        uint32_t xl_stack = CTX.r1.u32;                \
        XL_CALL_INDIRECT(target, address);             \
        xl_check_stack(CTX.r1.u32, xl_stack, address); \
    } while (0)

/* The function that a blr to that address starts, or null if the blr is a return. A file that uses
 * this lists the functions that lie at a return address in xl_is_return_address. */
#define XL_FUNCTION_AT_LINK(link) \
    (xl_is_return_address(link) ? 0 : xl_find_function(base, link, PPC_CODE_SIZE))

/* A blr whose LR is not provably the return address. */
#define XL_RETURN_OR_JUMP(target, stack, link, address)                              \
    do {                                                                             \
        PPCFunc *xl_function =                                                       \
            xl_leave(ctx, base, target, stack, link, address, xl_is_return_address); \
        if (xl_function) {                                                           \
            XL_TAIL_CALL(xl_function);                                               \
        }                                                                            \
        return;                                                                      \
    } while (0)

/* The same in a piece that was not told where it returns to, because it pops its caller's frame or
 * was itself entered by a blr. In the second case, the macro above checks where it has led. */
#define XL_COMPUTED_RETURN(target, address)                  \
    do {                                                     \
        uint32_t xl_next = target;                           \
        PPCFunc *xl_function = XL_FUNCTION_AT_LINK(xl_next); \
        XL_SET_LINK(xl_next);                                \
        if (!xl_function) {                                  \
            return;                                          \
        }                                                    \
        XL_TAIL_CALL(xl_function);                           \
    } while (0)

/* Each stops the program, naming the address. */
XL_EXTERN_C XL_COLD XL_NORETURN void xl_dead_end(uint32_t address);
XL_EXTERN_C XL_COLD XL_NORETURN void xl_unknown_case(uint32_t address, uint32_t target);
XL_EXTERN_C XL_COLD XL_NORETURN void xl_stray_return(uint32_t address, uint32_t target);
XL_EXTERN_C XL_COLD XL_NORETURN void xl_lost_stack(uint32_t address, uint32_t stack);

XL_INLINE void xl_check_stack(uint32_t stack, uint32_t expected, uint32_t address)
{
    if (XL_UNLIKELY(stack != expected)) {
        xl_lost_stack(address, stack);
    }
}

/* Offers the guest's handlers the exception for an instruction that the console would interrupt.
 * Returns unless one catches it. `stack` is r1. */
XL_EXTERN_C XL_COLD void xl_interrupt(uint8_t *base, uint32_t stack, uint32_t code,
                                      uint32_t address, bool is_write);
#define xl_refuse_instruction(base, code, stack) xl_interrupt(base, stack, code, 0, false)

XL_INLINE void xl_check_alignment(uint8_t *base, uint32_t alignment, uint32_t address,
                                  bool is_write, uint32_t stack)
{
    if (XL_UNLIKELY(address % alignment)) {
        xl_interrupt(base, stack, 0x80000002, address, is_write);
    }
}

/* For XL_RETURN_OR_JUMP: the function that is to go on in place of this one, if any. */
XL_INLINE PPCFunc *xl_leave(XL_PLAIN, uint32_t target, uint32_t stack, uint32_t link,
                            uint32_t address, bool (*xl_is_return_address)(uint32_t))
{
    uint32_t home = link & ~3U;
    if (target != home) {
        XL_SET_LINK(target);
        if (XL_FUNCTION_AT_LINK(home)) {
            return XL_FUNCTION_AT_LINK(target);
        }
        XL_CALL_INDIRECT(target, address);
        if (XL_LINK() != home && XL_LINK() != target) {
            xl_stray_return(address, XL_LINK());
        }
    }
    xl_check_stack(CTX.r1.u32, stack, address);
    return 0;
}
