#include "crash.h"

#include "xenolith/crash_report.h"

static _Thread_local XlFaultPlace last_fault;

static uint32_t xl_mapped_address(uintptr_t function)
{
    for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
        for (const PPCFuncMapping *entry = xenolith_program.modules[index].program->functions;
             entry->guest; entry++) {
            if ((uintptr_t)entry->host == function) {
                return (Address)entry->guest;
            }
        }
    }
    return 0;
}

void xl_note_fault(uintptr_t host_instruction, const Address *address)
{
    last_fault = (XlFaultPlace){host_instruction, address != NULL, address ? *address : 0};
}

bool xl_is_guests_own(uintptr_t host_instruction)
{
    return xl_is_fault_of_guest(host_instruction);
}

void xenolith_print_backtrace(void)
{
    PPCContext *context = xl_enter_context(NULL);
    xl_enter_context(context);
    XlCrash crash = {last_fault, context, xl_base, xenolith_program.is_sealed,
                     xenolith_program.kept_registers};
    xl_report_crash(stderr, &crash);
}
