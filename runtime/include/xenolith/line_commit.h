/* The last step of a conditional store, in a form that another thread can call off. Only support/
 * includes this.
 *
 * xl_commit_SIZE swaps `expected` for `value` at `place`, provided that `*line` is still `held`. A
 * thread may be suspended between that test and the swap. Once `*line` has changed and
 * xl_restart_commit has returned, such a thread tests again before it swaps. */
#pragma once
#include "compiler.h"

#if defined(__aarch64__)
/* Whatever interrupts a thread makes its exclusive store fail. */
#define XL_COMMIT(width)                                                       \
    uint64_t seen;                                                             \
    __asm__ volatile("1: ldaxr %" width "[seen], [%[place]]\n"                 \
                     "cmp %" width "[seen], %" width "[expected]\n"            \
                     "ldr %[seen], [%[line]]\n"                                \
                     "ccmp %[seen], %[held], #0, eq\n"                         \
                     "b.ne 2f\n"                                               \
                     "stlxr %w[seen], %" width "[value], [%[place]]\n"         \
                     "cbnz %w[seen], 1b\n"                                     \
                     "2: cset %w[stored], eq"                                  \
                     : [stored] "=r"(stored), [seen] "=&r"(seen)               \
                     : [place] "r"(place), [line] "r"(line), [held] "r"(held), \
                       [expected] "r"(expected), [value] "r"(value)            \
                     : "cc", "memory")
#define XL_WORD_OPERAND "w"
#define XL_DOUBLEWORD_OPERAND "x"
#define xl_pause() __asm__ volatile("isb")
#else
/* It runs from label 1 to label 3, and the swap is at label 2. */
#define XL_TEST_AND_SWAP(width)                       \
    "1: cmpq %[held], (%[line])\n"                    \
    "jne 3f\n"                                        \
    "2: lock cmpxchg %" width "[value], (%[place])\n" \
    "3:\n"
#define XL_WORD_OPERAND "k"
#define XL_DOUBLEWORD_OPERAND "q"
#define xl_pause() __asm__ volatile("pause")
#endif

#if defined(__x86_64__) && defined(__linux__)
/* Linux moves a thread that it interrupts in a restartable sequence back to label 0. The GNU C
 * library registers each thread for that from version 2.35 on, and says where. */
XL_EXTERN_C const ptrdiff_t xl_sequence_area __asm__("__rseq_offset") XL_WEAK;

/* Where the kernel looks for this thread's sequence, or else `unread`. */
XL_INLINE uint64_t *xl_locate_sequence(uint64_t *unread)
{
    char *thread;
    __asm__("movq %%fs:0, %0" : "=r"(thread));
    return &xl_sequence_area ? (uint64_t *)(thread + xl_sequence_area) + 1 : unread;
}

/* The first bytes are a no-op that ends in the signature which the kernel wants before label 0. */
#define XL_COMMIT(width)                                                                           \
    uint64_t scratch, unread;                                                                      \
    __asm__ volatile(".byte 0x0F, 0x1F, 0x05\n"                                                    \
                     ".long 0x53053053\n"                                                          \
                     "0: leaq 4f(%%rip), %[scratch]\n"                                             \
                     "movq %[scratch], (%[sequence])\n" XL_TEST_AND_SWAP(                          \
                         width) "movq $0, (%[sequence])\n"                                         \
                                ".pushsection .data.rel.ro.xl_sequences, \"aw\"\n"                 \
                                ".balign 32\n"                                                     \
                                "4: .quad 0, 1b, 3b - 1b, 0b\n"                                    \
                                ".popsection"                                                      \
                     : "=@cce"(stored), "+&a"(expected), [scratch] "=&r"(scratch)                  \
                     : [place] "r"(place), [line] "r"(line), [held] "r"(held), [value] "r"(value), \
                       [sequence] "r"(xl_locate_sequence(&unread))                                 \
                     : "memory")

XL_INLINE void xl_membarrier(long command)
{
    long number = 324;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(command), "S"(0L), "d"(0L)
                     : "rcx", "r11", "memory");
}

/* For an owner that is running on another processor. */
XL_INLINE void xl_restart_commit(uint64_t held)
{
    const long register_for_restarts = 1 << 8, restart_sequences = 1 << 7;
    (void)held;
    xl_membarrier(register_for_restarts);
    xl_membarrier(restart_sequences);
}

#define xl_line_owner() 0U
#elif defined(__x86_64__)
/* Registers tell whoever stops the thread where the sequence lies, in any binary. */
#define XL_COMMIT(width)                                                                          \
    __asm__ volatile("leaq 1f(%%rip), %%r8\n"                                                     \
                     "leaq 2f(%%rip), %%r9\n"                                                     \
                     "movq %[held], %%r10\n" XL_TEST_AND_SWAP(width)                              \
                     : "=@cce"(stored), "+&a"(expected)                                           \
                     : [place] "r"(place), [line] "r"(line), [held] "r"(held), [value] "r"(value) \
                     : "r8", "r9", "r10", "memory")
#endif

#if defined(__x86_64__) && defined(_WIN32)
/* Windows' CONTEXT. */
typedef struct __attribute__((aligned(16))) {
    uint64_t home[6];
    uint32_t parts;
    uint8_t unused[68];
    uint64_t general[16], instruction;
    uint8_t rest[976];
} XlHostContext;

/* Under names of our own, as <windows.h> would take thousands that a guest function may have. */
XL_EXTERN_C void *xl_open_host_thread(uint32_t access, int inherits,
                                      uint32_t id) __asm__("OpenThread");
XL_EXTERN_C uint32_t xl_suspend_host_thread(void *thread) __asm__("SuspendThread");
XL_EXTERN_C uint32_t xl_resume_host_thread(void *thread) __asm__("ResumeThread");
XL_EXTERN_C int xl_get_host_context(void *thread,
                                    XlHostContext *context) __asm__("GetThreadContext");
XL_EXTERN_C int xl_set_host_context(void *thread,
                                    XlHostContext *context) __asm__("SetThreadContext");
XL_EXTERN_C int xl_close_host_handle(void *handle) __asm__("CloseHandle");

/* The thread's identifier, which is a multiple of 4. */
XL_INLINE uint32_t xl_line_owner(void)
{
    uint32_t id;
    __asm__("movl %%gs:0x48, %0" : "=r"(id));
    return id;
}

XL_INLINE void xl_restart_commit(uint64_t held)
{
    const uint32_t suspend_get_and_set = 0x1A, control_and_integer = 0x100003;
    uint32_t owner = (uint32_t)held & ~3U;
    /* An exception may have taken this very thread out of its store. */
    void *thread =
        owner == xl_line_owner() ? NULL : xl_open_host_thread(suspend_get_and_set, 0, owner);
    if (!thread) {
        return;
    }
    XlHostContext context;
    __builtin_memset(&context, 0, sizeof context);
    context.parts = control_and_integer;
    xl_suspend_host_thread(thread);
    xl_get_host_context(thread, &context);
    uint64_t test = context.general[8], swap = context.general[9];
    if (context.general[10] == held && swap - test < 16 &&
        context.instruction - test <= swap - test) {
        context.instruction = test;
        xl_set_host_context(thread, &context);
    }
    xl_resume_host_thread(thread);
    xl_close_host_handle(thread);
}
#elif !defined(xl_line_owner)
#define xl_line_owner() 0U
#define xl_restart_commit(held) (void)(held)
#endif

#define XL_DEFINE_COMMIT(size, width)                                                 \
    XL_INLINE bool xl_commit_##size(void *place, const uint64_t *line, uint64_t held, \
                                    uint64_t expected, uint64_t value)                \
    {                                                                                 \
        bool stored;                                                                  \
        XL_COMMIT(width);                                                             \
        return stored;                                                                \
    }
XL_DEFINE_COMMIT(4, XL_WORD_OPERAND)
XL_DEFINE_COMMIT(8, XL_DOUBLEWORD_OPERAND)
