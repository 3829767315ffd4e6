/* A function leaves the context's place of a register that it preserves as it found it, so that a
 * caller can keep one there. To hand its own value to a callee it borrows the place: it sets the
 * contents aside, and puts them back later. Paths that need no such place do neither. */
#pragma once
#include "ir/function.h"

typedef struct {
    bool overwrites; /* It changes a borrowed place */
    bool consults;   /* Its site counts on what is in one */
    /* The plan, in the order in which it is carried out. */
    bool sets_aside_first, sets_aside_last, puts_back;
} Borrowing;

/* `blocks` has room for twice the function's blocks. Where a path that has borrowed joins one that
 * has not, this adds an empty block that puts back. */
void lower_plan_borrowing(IrFunction *function, Borrowing *blocks);
