/* The runtime library: guest memory, threads and a headless kernel for the one recompiled title
 * in this process. Whatever goes wrong ends in xenolith_stop. */
#pragma once
#include "program.h"

typedef struct {
    const uint8_t *start, *end; /* Of what `xenolith unpack` writes */
} XenolithModuleImage;

typedef struct {
    /* What `xenolith unpack` writes. Zeros at the end may be left out. */
    const uint8_t *image;
    size_t image_size;
    /* The XEX file up to its stored image. Without it, the program has no optional headers. */
    const uint8_t *xex_header;
    size_t xex_header_size;
    const char *game_folder;  /* What the guest reads as game:\ and d:\. Null: nothing */
    const char *write_folder; /* Takes what the guest writes there. Null: it may not write */
    const char *command_line; /* Null: the program's name */
    bool trace_imports;       /* List kernel calls on standard error */
    const XenolithModuleImage *module_images; /* One for each of [[modules]], in their order */
} XenolithOptions;

/* Maps guest memory, loads the image, binds the imports that have no binding yet and installs the
 * crash report. Returns `base`. Call it once, before anything below; `options` is copied, but what
 * it points to must stay. */
XL_EXTERN_C uint8_t *xenolith_start(const XenolithOptions *options);

/* Runs the entry point on a new main thread, and exits with the guest's status. */
XL_EXTERN_C XL_NORETURN void xenolith_run(void);

/* The registers of this thread. A host thread becomes a guest thread, with a guest stack and
 * thread-local data, the first time that it asks. */
XL_EXTERN_C PPCContext *xenolith_context(void);

/* Calls the guest function at an address with up to eight integer arguments, and returns r3. It
 * uses registers of its own below the stack pointer of `caller`, so a hook may call it. */
XL_EXTERN_C uint32_t xenolith_call(PPCContext *caller, uint32_t function, const uint32_t *arguments,
                                   unsigned count);

/* The same on a guest stack of its own, for a device's handler, which has no registers to go by. */
XL_EXTERN_C uint32_t xenolith_interrupt(uint32_t function, const uint32_t *arguments,
                                        unsigned count);

/* Zeroed guest memory, in whole pages of 4 KiB. */
XL_EXTERN_C uint32_t xenolith_allocate(uint32_t size);
XL_EXTERN_C void xenolith_free(uint32_t address);
