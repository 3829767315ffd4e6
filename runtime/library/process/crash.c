#include "crash.h"

#include <inttypes.h>

#include "../host/host.h"
#include "../memory/address_space.h"
#include "../memory/protection.h"
#include "loader.h"
#include "xenolith/frames.h"
#include "xenolith/jump.h"

enum { HANDLER_STACK_SIZE = 1 << 18 };

static _Thread_local struct {
    Address stack_limit;
    Address handler_stack; /* For the guest's handlers, from the first fault on */
} watched;

static bool is_stack_overflow(Address address)
{
    return address < watched.stack_limit && watched.stack_limit - address <= LARGE_PAGE;
}

static const char *explain(Address address)
{
    if (address < SMALL_PAGES_START) {
        return "a null pointer";
    }
    if (is_stack_overflow(address)) {
        return "the stack overflowed";
    }
    if (xl_device_at(address)) {
        return "a device register, in an access that was taken for one to memory\n"
               "  list the instruction, which is the first below, under [mmio.gpu] or "
               "[mmio.apu]";
    }
    if (address - DEVICES_START < HUGE_PAGE) {
        return "a device register, which nothing handles";
    }
    if (address >= PHYSICAL_SMALL_VIEW && !xl_has_small_view()) {
        return "the view of physical memory at 0xE0000000, which this host cannot map";
    }
    const XenolithProgram *owner = xl_read_only_owner(address);
    if (owner && !owner->opens_data) {
        return "a write to a read-only section\n  a hook may patch its data if the configuration "
               "has hook_sources, and fold_constants is off";
    }
    return owner ? "a write to a read-only section"
                 : "the page is not committed, or forbids the access";
}

static bool is_in_code_section(const XenolithProgram *program, Address address)
{
    for (uint32_t index = 0; index < program->section_count; index++) {
        const XenolithSection *section = &program->sections[index];
        if (section->executable && address - section->address < section->size) {
            return true;
        }
    }
    return false;
}

/* Read-only data stays so for the guest until host code first writes to its page. */
static bool open_for_host(Address address, uintptr_t instruction)
{
    const XenolithProgram *owner = xl_read_only_owner(address);
    if (!owner || !owner->opens_data || is_in_code_section(owner, address) ||
        !(xl_protection(address) & READABLE)) {
        return false;
    }
    bool was_in_kernel = xl_set_in_kernel(true), is_host = !xl_is_guests_own(instruction);
    if (is_host) {
        xl_change_protection(address & -(Address)SMALL_PAGE, SMALL_PAGE, PAGE_READWRITE);
    }
    xl_set_in_kernel(was_in_kernel);
    return is_host;
}

/* True if the access is to be tried again. A device register would not fault on the console, so
 * the guest does not get to hide that. */
static bool offer_to_guest(Address address, bool is_write)
{
    if (!xl_newest_frame || address - DEVICES_START < HUGE_PAGE) {
        return false;
    }
    if (!watched.handler_stack) {
        bool was_in_kernel = xl_set_in_kernel(true);
        watched.handler_stack = xenolith_allocate(HANDLER_STACK_SIZE);
        xl_set_in_kernel(was_in_kernel);
    }
    XenolithFault fault = {is_stack_overflow(address) ? 0xC00000FD : 0xC0000005, address, is_write,
                           watched.handler_stack, HANDLER_STACK_SIZE};
    return xenolith_raise_fault(xl_base, &fault);
}

static void handle_guest_fault(Address address, bool is_write, uintptr_t instruction)
{
    const XenolithImport *import = xl_missing_variable_at(address);
    if (import) {
        xl_note_fault(instruction, &address);
        xenolith_stop("the imported variable %s (%s, ordinal %u) is not implemented", import->name,
                      import->library, import->ordinal);
    }
    if (!xl_restore_access(address, 1, is_write) &&
        !(is_write && open_for_host(address, instruction)) && !offer_to_guest(address, is_write)) {
        xl_note_fault(instruction, &address);
        xenolith_stop("the guest crashed on an access to 0x%08X: %s", address, explain(address));
    }
}

static void report_host_fault(const HostFault *fault)
{
    xl_note_fault(fault->instruction, NULL);
    xenolith_stop("%s at host address 0x%" PRIxPTR ", outside guest memory%s", fault->name,
                  (uintptr_t)fault->address,
                  fault->may_be_stack_overflow
                      ? ": the host's stack is full; endless recursion in the guest can cause this"
                      : "");
}

void xl_install_crash_report(void)
{
    xl_host_catch_faults((FaultHandlers){handle_guest_fault, report_host_fault});
}

void xl_watch_stack(Address stack_limit)
{
    watched.stack_limit = stack_limit;
}

void xl_watch_thread(Address stack_limit)
{
    xl_watch_stack(stack_limit);
    xl_host_begin_thread();
}

void xl_unwatch_thread(void)
{
    xl_host_end_thread();
    XlUnwinding left = {0}; /* A thread may end in the middle of its functions. */
    xl_trade_unwinding(&left);
    xl_release_unwinding(&left);
    if (watched.handler_stack) {
        xenolith_free(watched.handler_stack);
        watched.handler_stack = 0;
    }
}
