/* Unoptimised, a variable is memory too. So where the context has every register at every call,
 * copies between the two only lengthen the code, and the host compiler's time. */
#include "lower/context.h"

#include "ppc/convention.h"
#include "profile/profile.h"

bool lower_suits_work_in_place(const IrFunction *function)
{
    const Program *program = function->summaries->program;
    return program->config->is_for_development && !function->body->handler &&
           !function->body->landing &&
           !profile_entries(program->profile, function->source->address) &&
           registers_include(function->summaries->in_context, ALL_REGISTERS);
}
