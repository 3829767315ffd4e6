/* IR to source text that is valid as C17 and as C++17 to C++23. */
#pragma once
#include "base/map.h"
#include "ir/function.h"

/* One source file in the making. Starts as {.summaries = ...}. */
typedef struct {
    const Summaries *summaries;
    Arena arena;
    Text declarations, definitions;
    Map declared;
    DeviceAccessArray device_accesses; /* Of its functions, for the report */
    bool uses_vectors, uses_setjmp, uses_frames;
} Unit;

/* Generated code takes its line numbers from a listing. A file of that covers LISTING_SPAN bytes,
 * with a line for each word. xenolith/backtrace.h goes the other way. */
enum { LISTING_SPAN = 0x10000, LISTING_FIRST_LINE = 2 };
void emit_listing_name(Text *text, uint32_t address);

/* Adds a function, or the entry of one that is called by value, and declares what it refers to. */
void emit_function(Unit *unit, const IrFunction *function);

/* Whether __imp__NAME might mean something else to a linker for Windows. */
bool emit_renames_original(const Program *program, const Function *function);

/* Appends the member of CTX that holds the register. */
void emit_member(Text *text, PpcRegister member);

/* The entry of a function that is called by value and, as far as is known, only directly, is a jump
 * to code that all functions of its convention share. Returns whether the unit lacks that code, and
 * wants it next from emit_shared_entry. */
bool emit_short_entry(Unit *unit, uint32_t index, const Summary *entry);
void emit_shared_entry(Unit *unit, const IrFunction *entry);

/* Adds the table that the entries with a check look in. One unit of each binary must have it. */
void emit_indirect_callers(Unit *unit);

/* Appends the whole file, from its includes on, and releases the unit. */
void emit_finish(Unit *unit, Text *source);
