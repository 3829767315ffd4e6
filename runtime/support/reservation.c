/* A line's state has its version in the upper word. While a conditional store is under way, the
 * lower word names the thread that holds the line. That thread may be suspended for any time, so
 * another waits only briefly and then takes the line away. */
#include "xenolith/reservation.h"

#include "xenolith/line_commit.h"

/* Lines up to the end of the first view of physical memory; the other views share its states. */
enum { XL_LINE_SIZE = 128, XL_LINE_COUNT = 0xC0000000U / XL_LINE_SIZE };
enum { XL_LINE_HELD = 1, XL_LINE_REVOKED = 2, XL_LINE_PATIENCE = 2000 };
#define XL_ONE_VERSION (UINT64_C(1) << 32)

/* No two lines share a state, so none can starve another. Only pages in use take up memory. */
#ifdef XL_IS_SEPARATE_MODULE
static uint64_t *xl_line_states; /* The executable's */
#else
static uint64_t xl_line_states[XL_LINE_COUNT];
#endif

/* Physical memory appears three times, and the last view leaves out its first page. */
XL_INLINE uint32_t xl_in_first_view(uint32_t address)
{
    const uint32_t first = 0xA0000000, last = 0xE0000000, size = 0x20000000, page = 0x1000;
    return address < first ? address : first + (address + (address >= last ? page : 0)) % size;
}

/* Neighbouring lines get states in different cache lines of the host, but in the same page. */
XL_INLINE uint64_t *xl_line_at(uint32_t address)
{
    uint32_t number = address / XL_LINE_SIZE;
    return &xl_line_states[number ^ (number & 31) << 4];
}

XL_INLINE bool xl_replace_state(uint64_t *line, uint64_t expected, uint64_t state)
{
    return __sync_bool_compare_and_swap(line, expected, state);
}

XL_INLINE uint64_t xl_version_of(uint64_t state)
{
    return state & ~(XL_ONE_VERSION - 1);
}

/* The holder may have stored already, so the version advances. Any thread can finish this for one
 * that is suspended halfway. */
static void xl_revoke_line(uint64_t *line, uint64_t state)
{
    uint64_t revoked = state | XL_LINE_REVOKED;
    if (xl_replace_state(line, state, revoked)) {
        xl_restart_commit(revoked - XL_LINE_REVOKED);
        xl_replace_state(line, revoked, xl_version_of(state) + XL_ONE_VERSION);
    }
}

static XL_COLD uint64_t xl_wait_for_line(uint64_t *line, uint64_t state)
{
    for (int turns = 0; state & XL_LINE_HELD;) {
        if (turns < XL_LINE_PATIENCE) {
            xl_pause();
        } else {
            xl_revoke_line(line, state);
        }
        uint64_t now = __atomic_load_n(line, __ATOMIC_ACQUIRE);
        turns = now == state ? turns + 1 : 0;
        state = now;
    }
    return state;
}

/* The line's state at a time when no thread holds it. */
XL_INLINE uint64_t xl_settled_state(uint64_t *line)
{
    uint64_t state = __atomic_load_n(line, __ATOMIC_ACQUIRE);
    return XL_UNLIKELY(state & XL_LINE_HELD) ? xl_wait_for_line(line, state) : state;
}

XL_INLINE uint32_t xl_reserved_part(uint32_t address, uint32_t size)
{
    return (address & ~3U) | size / 4;
}

XL_C_FUNCTION uint64_t xl_take_reservation(uint32_t address, uint32_t size)
{
    address = xl_in_first_view(address);
    return xl_settled_state(xl_line_at(address)) | xl_reserved_part(address, size);
}

XL_INLINE uint64_t xl_in_guest_order(uint64_t value, uint32_t size)
{
    return __builtin_bswap64(value) >> (64 - 8 * size);
}

XL_INLINE uint64_t xl_bytes_at(const uint8_t *place, uint32_t size)
{
    return size == 4 ? *(const volatile XlGuest32 *)place : *(const volatile XlGuest64 *)place;
}

/* For a store to another part than was reserved, which the console allows within the line. */
static XL_COLD bool xl_line_is_reserved(const uint8_t *place, uint32_t address, uint32_t part,
                                        uint64_t loaded)
{
    uint32_t size = part % 4 * 4;
    if ((address ^ part) >= XL_LINE_SIZE || (size != 4 && size != 8) || (part & ~3U) % size != 0) {
        return false;
    }
    place += (int32_t)((part & ~3U) - address);
    return xl_bytes_at(place, size) == xl_in_guest_order(loaded, size);
}

XL_C_FUNCTION bool xl_store_reserved(void *place, uint32_t address, uint32_t size,
                                     uint64_t reservation, uint64_t loaded, uint64_t value)
{
    address = xl_in_first_view(address);
    uint64_t expected = xl_in_guest_order(loaded, size);
    if (XL_UNLIKELY((uint32_t)reservation != xl_reserved_part(address, size))) {
        if (!xl_line_is_reserved((const uint8_t *)place, address, (uint32_t)reservation, loaded)) {
            return false;
        }
        expected = xl_bytes_at((const uint8_t *)place, size);
    }
    uint64_t *line = xl_line_at(address);
    uint64_t version = xl_version_of(reservation), held = version | xl_line_owner() | XL_LINE_HELD;
    while (XL_UNLIKELY(!xl_replace_state(line, version, held))) {
        if (xl_settled_state(line) != version) {
            return false;
        }
    }
    value = xl_in_guest_order(value, size);
    bool stored = size == 4 ? xl_commit_4(place, line, held, expected, value)
                            : xl_commit_8(place, line, held, expected, value);
    xl_replace_state(line, held, stored ? version + XL_ONE_VERSION : version);
    return stored;
}
