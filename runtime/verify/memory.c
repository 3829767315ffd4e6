#include "memory.h"

#include <string.h>

#include "run.h"

enum {
    LINE_SIZE = 64,
    LARGEST_STORE = 128,
    MOST_LINES = 1 << 16, /* The reference gets half */
    MOST_RECORDS = 1 << 16,
    BUCKET_BITS = 17,
};

/* FOR_FRAME is an access at a known offset from r1, which cannot have strayed from a local.
 * FOR_PRIVATE is one by a function that never takes an address in its frame. */
typedef enum {
    FOR_PLAIN,
    FOR_FRAME,
    FOR_PRIVATE,
    FOR_DROPPED_SAVE,
    FOR_KEPT_SAVE,
    FOR_RESTORE
} Purpose;

typedef struct {
    uint8_t bytes[LINE_SIZE];
    uint64_t unpromised; /* A bit for each byte that the subject may have otherwise */
} Contents;

typedef struct {
    uint32_t address, bucket;
    uint8_t initial[LINE_SIZE];
    Contents now, expected;
    uint64_t written, saved; /* Bytes that the reference wrote, and those that are save slots */
    uint64_t private_bytes;  /* Those that were written FOR_PRIVATE */
    uint64_t hidden;         /* Those that the subject has in variables */
    bool is_dirty;           /* Since the last event */
} Line;

static struct {
    const State *state;
    bool is_reference, hides_store;
    Purpose purpose;
    uint32_t lowest_write; /* In the stack */
    Line lines[MOST_LINES], *buckets[1 << BUCKET_BITS], *dirty[MOST_LINES];
    uint32_t line_count, dirty_count;
    struct {
        Line *line;
        Contents contents;
    } records[MOST_RECORDS];
    uint32_t record_count, replayed_count;
    _Alignas(16) uint8_t window[LARGEST_STORE];
    uint32_t window_address, window_size; /* Of a store that is still to be made */
} memory;

static Line **bucket_of(uint32_t address)
{
    uint32_t bucket = address / LINE_SIZE * 0x9E3779B1U >> (32 - BUCKET_BITS);
    while (memory.buckets[bucket] && memory.buckets[bucket]->address != address) {
        bucket = (bucket + 1) % (1U << BUCKET_BITS);
    }
    return &memory.buckets[bucket];
}

static void rewind_line(Line *line)
{
    memcpy(line->now.bytes, line->initial, LINE_SIZE);
    line->now.unpromised = line->written = line->saved = line->hidden = line->private_bytes = 0;
    line->expected = line->now;
    line->is_dirty = false;
}

static Line *line_at(uint32_t address)
{
    address -= address % LINE_SIZE;
    Line **bucket = bucket_of(address);
    if (!*bucket) {
        if (memory.line_count == (memory.is_reference ? MOST_LINES / 2 : MOST_LINES)) {
            run_abandon("touches far more memory");
        }
        Line *line = *bucket = &memory.lines[memory.line_count++];
        line->address = address;
        line->bucket = (uint32_t)(bucket - memory.buckets);
        state_fill_memory(memory.state, address, line->initial, LINE_SIZE);
        rewind_line(line);
    }
    return *bucket;
}

static void mark_dirty(Line *line)
{
    if (!line->is_dirty) {
        line->is_dirty = true;
        memory.dirty[memory.dirty_count++] = line;
    }
}

static bool is_in_stack(uint32_t address)
{
    return address >= STACK_BOTTOM && address < STACK_POINTER;
}

static bool is_for_frame(void)
{
    return memory.purpose == FOR_FRAME || memory.purpose == FOR_PRIVATE;
}

static void note_stray_access(const Line *line, uint64_t mask)
{
    if (memory.purpose == FOR_PLAIN && mask & line->private_bytes) {
        run_doubt("indexes into a frame whose address was never taken");
    }
}

static void note_write(Line *line, uint64_t mask)
{
    note_stray_access(line, mask);
    line->private_bytes |= memory.purpose == FOR_PRIVATE ? mask : 0;
    bool saves = memory.purpose == FOR_DROPPED_SAVE || memory.purpose == FOR_KEPT_SAVE;
    bool spoils = memory.purpose == FOR_DROPPED_SAVE;
    line->written |= mask;
    line->saved = saves ? line->saved | mask : is_for_frame() ? line->saved : line->saved & ~mask;
    line->now.unpromised = spoils ? line->now.unpromised | mask : line->now.unpromised & ~mask;
    if (is_in_stack(line->address) && line->address < memory.lowest_write) {
        memory.lowest_write = line->address;
    }
}

static void note_read(const Line *line, uint64_t mask)
{
    note_stray_access(line, mask);
    mask &= is_for_frame() ? ~line->saved : UINT64_MAX;
    if (memory.purpose == FOR_RESTORE && mask & ~line->saved) {
        run_doubt("overwrites a saved register");
    } else if (memory.purpose != FOR_RESTORE && mask & line->now.unpromised) {
        run_doubt(mask & line->saved ? "reads a save slot" : "reads uninitialised stack");
    }
}

typedef enum { READ, WRITE, PEEK } Direction;

static void transfer(Direction direction, uint32_t address, uint8_t *bytes, uint32_t size)
{
    if (direction == WRITE && is_read_only(address)) {
        run_abandon("writes to a read-only section");
    }
    while (size) {
        Line *line = line_at(address);
        uint32_t offset = address % LINE_SIZE;
        uint32_t part = size < LINE_SIZE - offset ? size : LINE_SIZE - offset;
        uint64_t mask = UINT64_MAX >> (LINE_SIZE - part) << offset;
        if (direction == WRITE) {
            line->hidden = memory.hides_store ? line->hidden | mask : line->hidden & ~mask;
            memcpy(line->now.bytes + offset, bytes, memory.hides_store ? 0 : part);
            mark_dirty(line);
        } else {
            memcpy(bytes, line->now.bytes + offset, part);
        }
        if (memory.is_reference && direction != PEEK) {
            (direction == WRITE ? note_write(line, mask) : note_read(line, mask));
        }
        address += part;
        bytes += part;
        size -= part;
    }
    memory.hides_store &= direction != WRITE;
}

static void finish_store(void)
{
    uint32_t size = memory.window_size;
    if (size) {
        memory.window_size = 0;
        transfer(WRITE, memory.window_address, memory.window, size);
    }
}

uint64_t verify_load(uint32_t address, uint32_t size)
{
    uint64_t value = 0;
    finish_store();
    transfer(READ, address, (uint8_t *)(&value + 1) - size, size);
    return __builtin_bswap64(value);
}

void verify_store(uint32_t address, uint32_t size, uint64_t value)
{
    value = __builtin_bswap64(value);
    finish_store();
    transfer(WRITE, address, (uint8_t *)(&value + 1) - size, size);
}

uint8_t *verify_view_vector(uint32_t address)
{
    finish_store();
    transfer(READ, address, memory.window, sizeof(PPCVRegister));
    return memory.window;
}

uint8_t *verify_open_store(uint32_t address, uint32_t size)
{
    finish_store();
    transfer(PEEK, address, memory.window, size); /* A conditional store may leave it as it is */
    memory.window_address = address;
    memory.window_size = size;
    return memory.window;
}

void verify_hide_next_store(void)
{
    finish_store();
    memory.hides_store = true;
}

static void begin(Purpose purpose)
{
    finish_store();
    memory.purpose = purpose;
}

void verify_begin_plain(void)
{
    begin(FOR_PLAIN);
}

void verify_begin_dropped_save(void)
{
    begin(FOR_DROPPED_SAVE);
}

void verify_begin_kept_save(void)
{
    begin(FOR_KEPT_SAVE);
}

void verify_begin_restore(void)
{
    begin(FOR_RESTORE);
}

void verify_begin_frame_access(void)
{
    begin(FOR_FRAME);
}

void verify_begin_private_access(void)
{
    begin(FOR_PRIVATE);
}

void memory_pop_frame(uint32_t stack_pointer)
{
    finish_store();
    if (!is_in_stack(stack_pointer - 1) || memory.lowest_write >= stack_pointer) {
        return;
    }
    for (uint32_t address = memory.lowest_write; address < stack_pointer; address += LINE_SIZE) {
        Line *line = *bucket_of(address);
        uint32_t size = stack_pointer - address;
        if (line) {
            uint64_t dead = size < LINE_SIZE ? ~(UINT64_MAX << size) : UINT64_MAX;
            line->now.unpromised |= line->written & dead;
            line->saved &= ~dead;
            line->private_bytes &= ~dead;
            mark_dirty(line);
        }
    }
    memory.lowest_write = stack_pointer - stack_pointer % LINE_SIZE;
}

void memory_start_reference(const State *state)
{
    while (memory.line_count) {
        memory.buckets[memory.lines[--memory.line_count].bucket] = NULL;
    }
    memory.state = state;
    memory.is_reference = true;
    memory.hides_store = false;
    memory.purpose = FOR_PLAIN;
    memory.lowest_write = STACK_POINTER;
    memory.dirty_count = memory.record_count = memory.window_size = 0;
}

void memory_start_subject(void)
{
    for (uint32_t index = 0; index < memory.line_count; index++) {
        rewind_line(&memory.lines[index]);
    }
    memory.is_reference = false;
    memory.dirty_count = memory.replayed_count = memory.window_size = 0;
}

uint32_t memory_record(void)
{
    finish_store();
    if (memory.record_count + memory.dirty_count > MOST_RECORDS) {
        run_abandon("writes too much");
    }
    while (memory.dirty_count) {
        Line *line = memory.dirty[--memory.dirty_count];
        line->is_dirty = false;
        memory.records[memory.record_count].line = line;
        memory.records[memory.record_count++].contents = line->now;
    }
    return memory.record_count;
}

static uint32_t word_at(const Contents *contents, uint32_t offset)
{
    uint32_t word;
    memcpy(&word, contents->bytes + offset, sizeof word);
    return __builtin_bswap32(word);
}

static bool line_matches(const Line *line, uint32_t stack_pointer, MemoryDifference *difference)
{
    if (memcmp(line->now.bytes, line->expected.bytes, LINE_SIZE) == 0) {
        return true;
    }
    for (uint32_t offset = 0; offset < LINE_SIZE; offset++) {
        uint32_t address = line->address + offset;
        bool is_dead = is_in_stack(address) && address < stack_pointer;
        if (line->now.bytes[offset] != line->expected.bytes[offset] && !is_dead &&
            !((line->expected.unpromised | line->hidden) >> offset & 1)) {
            *difference = (MemoryDifference){address & ~3U, word_at(&line->expected, offset & ~3U),
                                             word_at(&line->now, offset & ~3U)};
            return false;
        }
    }
    return true;
}

bool memory_matches(uint32_t record_count, uint32_t stack_pointer, MemoryDifference *difference)
{
    finish_store();
    for (; memory.replayed_count < record_count; memory.replayed_count++) {
        Line *line = memory.records[memory.replayed_count].line;
        line->expected = memory.records[memory.replayed_count].contents;
        mark_dirty(line);
    }
    for (uint32_t index = 0; index < memory.dirty_count; index++) {
        memory.dirty[index]->is_dirty = false;
        if (!line_matches(memory.dirty[index], stack_pointer, difference)) {
            return false;
        }
    }
    memory.dirty_count = 0;
    return true;
}
