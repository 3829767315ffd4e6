#include "protection.h"

#include <stdatomic.h>

#include "../process/loader.h"
#include "../threads/guest_threads.h"
#include "address_space.h"
#include "xenolith/code_traps.h"

/* For a guest that calls the kernel no more, as in a loop that its change was to end. */
static void patrol(void *argument)
{
    enum { INTERVAL = 100 * TICKS_PER_MILLISECOND };
    (void)argument;
    for (HostAlarm *alarm = xl_create_alarm();;) {
        xl_lock_objects();
        xl_sleep_unlocked(alarm, xl_now() + INTERVAL);
        xl_unlock_objects();
        xl_check_code(0, UINT32_MAX);
    }
}

static void watch(const XenolithProgram *program, Address start, uint32_t size)
{
    static atomic_flag is_patrolling = ATOMIC_FLAG_INIT;
    xl_watch_code(xl_base, program->code_ranges, program->code_range_count, start, size);
    if (xl_is_watching_code() && !atomic_flag_test_and_set(&is_patrolling)) {
        xl_start_host_thread(patrol, NULL, 0);
    }
}

void xl_watch_writable_code(const XenolithProgram *program)
{
    for (uint32_t index = 0; index < program->section_count; index++) {
        const XenolithSection *section = &program->sections[index];
        if (section->writable && section->size) {
            watch(program, section->address, section->size);
        }
        if (section->writable && section->executable) {
            xl_trap_stores(xl_base, section->address, section->size);
        }
    }
}

static void unwatch(Address start, uint32_t size)
{
    xl_check_code(start, size);
    xl_unwatch_code(start, size);
    xl_untrap_stores(start, size);
}

void xl_unwatch_program(const XenolithProgram *program)
{
    unwatch(program->image_base, program->image_size);
}

void xl_prepare_buffer(Address start, uint32_t size)
{
    xl_lift_traps(start, size);
}

static void give_up_page(const XenolithProgram *program, Address page, uint32_t protection)
{
    PageContents contents = xl_page_contents(program, page);
    if (contents.has_code && !protection) {
        xl_refuse("the guest frees its code at 0x%08X, which recompiled code cannot follow\n"
                  "  replace the function that does so with a hook",
                  page);
    } else if (contents.has_code) {
        if (!(xl_protection(page) & READABLE)) {
            xl_protect(page, SMALL_PAGE, PAGE_READONLY);
        }
        watch(program, page, SMALL_PAGE);
    } else if (contents.is_read_only && program->folds_constants) {
        xl_refuse("0x%08X is in a read-only section of %s, whose values are built into the "
                  "generated code\n  to let the guest change them, set `fold_constants = false`",
                  page, program->name);
    }
}

void xl_change_protection(Address start, uint32_t size, uint32_t protection)
{
    bool may_change = !protection || protection & WRITABLE;
    if (!may_change) {
        unwatch(start, size);
    }
    for (uint32_t index = 0; may_change && index < xenolith_program.module_count; index++) {
        const XenolithModule *module = &xenolith_program.modules[index];
        const XenolithProgram *program = module->program;
        uint64_t end = MINIMUM((uint64_t)start + size, program->image_base + program->image_size);
        for (uint64_t page = MAXIMUM(start, program->image_base) & -(uint32_t)SMALL_PAGE;
             module->base && page < end; page += SMALL_PAGE) {
            give_up_page(program, (Address)page, protection);
        }
    }
    xl_protect(start, size, protection);
    if (protection & WRITABLE && xl_is_watching_code()) {
        xl_trap_stores(xl_base, start, size);
    }
}
