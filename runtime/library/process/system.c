/* What a title asks about itself and the console, and the ways in which it ends. */
#include "system.h"

#include <stdio.h>

#include "../threads/objects.h"

static _Atomic uint32_t exit_status;
static Address guest_header; /* Needs the objects locked */

void xl_set_exit_status(uint32_t status)
{
    exit_status = status;
}

void xl_exit(uint32_t status)
{
    xl_check_code(0, UINT32_MAX);
    if (fflush(NULL) != 0 || ferror(stdout)) {
        xenolith_stop("cannot write the guest's output");
    }
    /* A POSIX host keeps only the low byte, which must not turn a failure into 0. */
    xl_end_process(status % 256 ? (int)(status % 256) : status != 0);
}

static void terminate_title(void)
{
    xl_exit(exit_status);
}

static void bug_check(uint32_t code)
{
    xl_refuse("the guest gave up with the code 0x%X", code);
}

static void break_point(void)
{
    xl_refuse("the guest broke into the debugger");
}

static uint32_t win32_error(uint32_t status)
{
    enum { ERROR_MR_MID_NOT_FOUND = 317, CUSTOMER_BIT = 0x20000000 };
#define ERROR_ROW(name, value, error) {value, error},
    static const uint32_t errors[][2] = {XL_STATUSES(ERROR_ROW)};
    for (size_t index = 0; index < COUNT_OF(errors); index++) {
        if (errors[index][0] == status) {
            return errors[index][1];
        }
    }
    if (status >> 16 == 0x8007 || status >> 16 == 0xC007) { /* Wraps a Win32 error */
        return status & 0xFFFF;
    }
    return status & CUSTOMER_BIT ? status : ERROR_MR_MID_NOT_FOUND;
}

enum { HEADER_FIELD_COUNT = 0x14, HEADER_FIELDS = 0x18, FIELD_SIZE = 8 };

/* The low byte of a key says whether its field is a value (0), holds one (1) or is an offset. */
static uint32_t header_field(Address header, uint32_t key)
{
    for (uint32_t index = 0; header && index < load32(header + HEADER_FIELD_COUNT); index++) {
        Address field = header + HEADER_FIELDS + index * FIELD_SIZE;
        if (load32(field) == key) {
            return (uint8_t)key == 1 ? field + 4 : load32(field + 4) + ((uint8_t)key ? header : 0);
        }
    }
    return 0;
}

Address xl_executable_header(void)
{
    xl_lock_objects();
    if (!guest_header) {
        guest_header = xenolith_allocate((uint32_t)xl_options.xex_header_size);
        if (xl_options.xex_header_size) {
            memcpy(host_pointer(guest_header), xl_options.xex_header, xl_options.xex_header_size);
        }
    }
    xl_unlock_objects();
    return guest_header;
}

static bool has_privilege(uint32_t privilege)
{
    enum { SYSTEM_FLAGS = 0x30000 };
    return privilege < 32 && header_field(xl_executable_header(), SYSTEM_FLAGS) >> privilege & 1;
}

static Address create_command_line(void)
{
    const char *text = xl_options.command_line ? xl_options.command_line : xenolith_program.name;
    size_t size = strlen(text) + 1;
    Address variable = xenolith_allocate((uint32_t)size);
    memcpy(host_pointer(variable), text, size);
    return variable;
}

/* No debug or certification monitor is attached. */
static Address create_null_pointer(void)
{
    return xenolith_allocate(4);
}

static Address create_hardware_information(void)
{
    enum { PROCESSOR_COUNT = 4, SIZE = 16 };
    Address variable = xenolith_allocate(SIZE);
    store8(variable + PROCESSOR_COUNT, 6);
    return variable;
}

/* The last kernel, 2.0.17559.0. */
static Address create_kernel_version(void)
{
    Address variable = xenolith_allocate(8);
    store16(variable, 2);
    store16(variable + 4, 17559);
    return variable;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)              \
    PROCEDURE(XamLoaderTerminateTitle, terminate_title, 0)  \
    PROCEDURE(HalReturnToFirmware, terminate_title, 0)      \
    PROCEDURE(KeBugCheck, bug_check, 1)                     \
    PROCEDURE(KeBugCheckEx, bug_check, 1)                   \
    PROCEDURE(DbgBreakPoint, break_point, 0)                \
    FUNCTION(RtlNtStatusToDosError, win32_error, 1)         \
    FUNCTION(RtlImageXexHeaderField, header_field, 2)       \
    FUNCTION(XexCheckExecutablePrivilege, has_privilege, 1) \
    VARIABLE(ExLoadedCommandLine, create_command_line)      \
    VARIABLE(KeDebugMonitorData, create_null_pointer)       \
    VARIABLE(KeCertMonitorData, create_null_pointer)        \
    VARIABLE(XboxHardwareInfo, create_hardware_information) \
    VARIABLE(XboxKrnlVersion, create_kernel_version)
KERNEL_FAMILY(system, EXPORTS);
