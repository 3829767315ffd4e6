/* The passes. Each changes only its function, so functions may run in parallel. */
#pragma once
#include "cfg/flow.h"
#include "ir/builder.h"
#include "ir/liveness.h"

/* Removes operations whose results nothing needs. Returns the variables live into each block.
 * Does nothing if the function has not been rebuilt since the last time. */
const Liveness *opt_remove_dead_code(IrFunction *function);
/* Much quicker, for after a pass that leaves the variables as they were. */
void opt_remove_unused_values(IrFunction *function);

/* Makes a branch on a constant a jump, and drops the blocks that nothing leads to then. */
void opt_fold_branches(IrFunction *function);

/* Joins the pieces of an unaligned vector load or store. */
void opt_merge_unaligned_accesses(IrFunction *function);

/* Replaces loads of read-only data by constants, where the configuration allows it. */
void opt_fold_read_only_data(IrFunction *function);

/* Has a function with an exception handler keep a record of itself: where it is, and the registers
 * that its resume points read. Runs first, while every write of a register is still there. */
void opt_record_frames(IrFunction *function);

/* Replaces a general register by the constant that other blocks have left in it, in functions that
 * load or store vectors. Those accesses have no displacement, so the guest keeps one in a register.
 */
void opt_spread_constants(IrFunction *function);

/* Gives each life of a variable the narrowest type that holds all that matters of it. */
void opt_narrow_types(IrFunction *function);

/* Gives loads of floats a float type. */
void opt_join_float_loads(IrFunction *function);

/* Marks the singles that the host may widen without a test for a signalling NaN. */
void opt_find_quiet_widenings(IrFunction *function);

/* Uses what is known of the lanes of vectors, and pairs dot products. */
void opt_simplify_vectors(IrFunction *function);

/* Orders float and vector operations so that few values are alive at once. */
void opt_schedule_floats(IrFunction *function);
/* For a pass that moves loads or stores: lets each remember its instruction. */
void opt_note_origins(IrFunction *function);

/* The host and the console agree on whether a result is a NaN, but not on which. A NaN spreads
 * along a chain of operations, so only its ends are tested, and the chain redone exactly if need
 * be.
 */
void opt_defer_nan_checks(IrFunction *function);

/* Switches the host's float mode where some path arrives in the wrong one, and before loops. */
void opt_place_float_modes(IrFunction *function);

/* Compilers take float operations to be free of the mode. Keeps them from crossing a switch. */
void opt_fence_float_operations(IrFunction *function);

/* Guest addresses wrap at 4 GiB, which costs the host an instruction for each. Accesses through one
 * pointer share it, and add displacements that do not wrap: that could only lead to the null page.
 */
void opt_share_addresses(IrFunction *function);

/* The guest's compiler has unrolled what was worth it. Keeps the host's from doing so again, which
 * gains nothing where every access is volatile. */
void opt_keep_loops_rolled(IrFunction *function);

/* On the ReXGlue SDK, stack accesses count on the stack lying outside the shifted view of memory.
 * Checks that wherever the guest picks a stack for itself. Runs before the context pass. */
void opt_check_new_stacks(IrFunction *function);

/* Sends the accesses that may reach a device's registers through the PPC_MM_* macros: those that
 * are configured, that an eieio follows, or whose address may come from a constant among the
 * registers' addresses. Runs before the context pass. */
void opt_find_device_accesses(IrFunction *function);
