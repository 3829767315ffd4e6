/* The slots in which each thread has a value of its own. */
#include "guest_threads.h"

static bool slot_in_use[TLS_SLOT_LIMIT]; /* Needs the objects locked */

static uint32_t allocate_slot(void)
{
    uint32_t count = xenolith_program.tls_slot_count;
    count = count && count < TLS_SLOT_LIMIT ? count : TLS_SLOT_LIMIT;
    xl_lock_objects();
    bool *unused = memchr(slot_in_use, false, count);
    if (unused) {
        *unused = true;
    }
    xl_unlock_objects();
    return unused ? (uint32_t)(unused - slot_in_use) : UINT32_MAX;
}

static bool free_slot(uint32_t slot)
{
    xl_lock_objects();
    bool in_use = slot < TLS_SLOT_LIMIT && slot_in_use[slot];
    if (in_use) {
        slot_in_use[slot] = false;
        for (Object *object = NULL; (object = xl_next_object(object, OBJECT_THREAD));) {
            ((Thread *)object->host)->tls_slots[slot] = 0;
        }
    }
    xl_unlock_objects();
    return in_use;
}

static uint32_t slot_value(uint32_t slot)
{
    return slot < TLS_SLOT_LIMIT ? xl_current_thread()->tls_slots[slot] : 0;
}

static bool set_slot_value(uint32_t slot, uint32_t value)
{
    if (slot < TLS_SLOT_LIMIT) {
        xl_current_thread()->tls_slots[slot] = value;
    }
    return slot < TLS_SLOT_LIMIT;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE) \
    FUNCTION(KeTlsAlloc, allocate_slot, 0)     \
    FUNCTION(KeTlsFree, free_slot, 1)          \
    FUNCTION(KeTlsGetValue, slot_value, 1)     \
    FUNCTION(KeTlsSetValue, set_slot_value, 2)
KERNEL_FAMILY(slot, EXPORTS);
