/* The crash report, on the ReXGlue SDK. Windows has a port's own, or a debugger. */
#pragma once
#include <string>

#ifdef __linux__
#define XL_HAS_CRASH_REPORT 1
#include "crash_report.h"
#include "linux_symbols.h"

#if XL_SDK_KERNEL_IS_KNOWN
#include <rex/system/xthread.h>
#endif

static uint32_t xl_mapped_address(uintptr_t function)
{
    for (const PPCFuncMapping *row = PPCFuncMappings; row->host; row++) {
        if (auto [address, host] = *row; (uintptr_t)host == function) {
            return (uint32_t)address;
        }
    }
    return 0;
}
#else
#define XL_HAS_CRASH_REPORT 0
struct XlFaultPlace {
    uintptr_t host_instruction;
    bool is_guest_access;
    uint32_t address;
};
#define xl_is_fault_of_guest(instruction) ((void)(instruction), false)
#endif

[[maybe_unused]] static thread_local XlFaultPlace xl_last_fault;
[[maybe_unused]] static thread_local const uint8_t *xl_faulted_memory;

/* Lines that follow the message of a stop. */
static std::string xl_describe_crash()
{
    std::string lines;
#if XL_HAS_CRASH_REPORT
    XlCrash crash = {xl_last_fault, xl_enter_context(nullptr), xl_faulted_memory, false,
                     XL_KEPT_REGISTERS};
#ifdef PPC_CONFIG_SEALED
    crash.is_sealed = true;
#endif
#if XL_SDK_KERNEL_IS_KNOWN
    if (!crash.context && rex::system::XThread::IsInThread()) {
        crash.context = rex::system::XThread::GetCurrentThread()->thread_state()->context();
    }
#endif
    char *text = nullptr;
    size_t size = 0;
    if (FILE *report = open_memstream(&text, &size)) {
        xl_report_crash(report, &crash);
        std::fclose(report);
        lines = size ? "\n" + std::string(text, size - 1) : "";
        std::free(text);
    }
#endif
    return lines;
}
