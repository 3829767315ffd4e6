#include "codegen/pipeline.h"

#include "frame/frame.h"
#include "interprocedural/inline.h"
#include "interprocedural/summarize.h"
#include "lower/context.h"
#include "opt/opt.h"
#include "routines/routines.h"

static void remove_dead_code(IrFunction *function)
{
    opt_remove_dead_code(function);
}

static void place_registers(IrFunction *function)
{
    if (!function->works_in_place) {
        lower_context_traffic(function);
    }
}

/* Code that works in place is to be short rather than fast, and calls change its variables. */
static bool is_wanted(const IrFunction *function, Pass pass)
{
    return (!function->works_in_place || pass == PASS_ROUTINES) &&
           pass_runs(function->summaries->passes, pass, function->source->address);
}

static void prepare_callee(IrFunction *callee)
{
    run_passes(callee, NULL);
}

static void inline_callees(IrFunction *function)
{
    inline_calls(function, prepare_callee);
}

void run_passes(IrFunction *function, Text *dump)
{
    enum { ALWAYS = PASS_COUNT };
    static const struct {
        const char *name;
        unsigned pass;
        void (*run)(IrFunction *);
    } stages[] = {
        {"lift", ALWAYS, NULL},
        {"returns", ALWAYS, frame_lower_returns},
        {"saves", ALWAYS, frame_promote_saves},
        {"transfers", ALWAYS, plan_transfers},
        {"handlers", ALWAYS, opt_record_frames},
        {"inline", PASS_INLINE, inline_callees},
        {"unaligned", PASS_UNALIGNED, opt_merge_unaligned_accesses},
        {"constants", PASS_CONSTANTS, opt_fold_read_only_data},
        {"slots", PASS_SLOTS, frame_promote_locals},
        {"devices", ALWAYS, opt_find_device_accesses},
        {"routines", PASS_ROUTINES, routines_hand_to_host},
        {"stacks", ALWAYS, opt_check_new_stacks},
        {"context", ALWAYS, place_registers},
        {"indexes", PASS_ADDRESSES, opt_spread_constants},
        {"branches", PASS_BRANCHES, opt_fold_branches},
        {"dead code", ALWAYS, remove_dead_code},
        {"types", PASS_TYPES, opt_narrow_types},
        {"unused values", ALWAYS, opt_remove_unused_values},
        {"float loads", PASS_TYPES, opt_join_float_loads},
        {"widening", PASS_NAN, opt_find_quiet_widenings},
        {"vectors", PASS_VECTORS, opt_simplify_vectors},
        {"schedule", PASS_SCHEDULE, opt_schedule_floats},
        {"nan", PASS_NAN, opt_defer_nan_checks},
        {"modes", ALWAYS, opt_place_float_modes},
        {"fences", ALWAYS, opt_fence_float_operations},
        {"addresses", ALWAYS, opt_share_addresses},
        {"loops", PASS_LOOPS, opt_keep_loops_rolled},
        {"short forms", ALWAYS, lower_shorten_work_in_place},
        {"unused values", ALWAYS, opt_remove_unused_values},
    };
    function->works_in_place = lower_suits_work_in_place(function);
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        /* From here on, a copy goes through the passes as part of its caller. */
        if (function->inlining.level && stages[i].run == opt_find_device_accesses) {
            return;
        }
        if (stages[i].pass != ALWAYS && !is_wanted(function, stages[i].pass)) {
            continue;
        }
        if (stages[i].run) {
            stages[i].run(function);
        }
        if (dump || i == COUNT_OF(stages) - 1) {
            ir_check(function, stages[i].name);
        }
        if (dump) {
            text_format(dump, "== %s after %s\n", function->source->name, stages[i].name);
            ir_print(dump, function);
        }
    }
}
