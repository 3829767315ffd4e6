/* Stops the program if the SDK has loaded another version of the binary than the one that its code
 * was generated from. One source file of each binary includes it, and defines the first two. */
#pragma once
#include <atomic>

#include "compiler.h"

XL_HIDDEN bool xl_is_other_image(uint8_t *base);
XL_HIDDEN extern const char xl_image_origin[];

XL_EXTERN_C XL_NORETURN void xenolith_stop(const char *format, ...);

/* Only the first time, since the guest may change the words that tell. */
XL_HIDDEN void xl_check_image([[maybe_unused]] uint8_t *base)
{
#ifndef XENOLITH_ANY_EXECUTABLE
    static std::atomic<bool> is_checked;
    if (!is_checked.exchange(true) && xl_is_other_image(base)) {
        xenolith_stop("this program was generated from %s, but the SDK has loaded another version. "
                      "It applies the update that is named like the executable plus 'p', if the "
                      "game folder has one, and no other.",
                      xl_image_origin);
    }
#endif
}
