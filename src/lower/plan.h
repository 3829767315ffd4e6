/* Where a function's context traffic goes. The files of this folder share it. */
#pragma once
#include "ir/function.h"

/* A register is "dirty" while only its variable has it. */
typedef struct {
    RegisterSet gets, sets;
    const Transfer *call;              /* The block's last operation, if it is one */
    RegisterSet needed_in, needed_out; /* From either place */
    RegisterSet local_in, local_out;   /* From the variable */
    RegisterSet dirty_in, dirty_out;
    RegisterSet kept;  /* In variables across the call, because it may overwrite the context's */
    RegisterSet fresh; /* Set here, and wanted in the context on some later path */
    RegisterSet early; /* Those of them that are stored at the end of the block */
    RegisterSet unstored_in, call_stores, exit_stores;
    bool sets_aside_first, sets_aside_last, puts_back; /* What is in the borrowed places */
} BlockPlan;

typedef struct {
    IrFunction *function;
    const Signature *signature;
    BlockPlan *blocks;
    RegisterSet borrowed;
} Plan;

/* In stores.c. */
Plan plan_context_stores(IrFunction *function);

/* In borrowing.c. May add blocks to the function. */
void plan_borrowing(Plan *plan);
