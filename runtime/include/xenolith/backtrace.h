/* The host's call stack, read as the guest's. Each guest function is a host function of the same
 * name, and its line numbers stand for guest addresses. That holds where generated code keeps no
 * guest frames or return addresses. A function that ended in a tail call does not show. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../ppc_context.h"
#include "host_symbols.h"

enum { XL_FRAME_LIMIT = 64 };

typedef enum {
    XL_GLUE_FRAME, /* A helper, or a step between generated code and the runtime */
    XL_HOST_FRAME,
    XL_OVERRIDE_FRAME, /* Host code in place of a guest function or an import */
    XL_GUEST_FRAME,
} XlFrameKind;

typedef struct {
    uintptr_t place; /* Within the machine instruction */
    const XlHostBinary *binary;
    XlFrameKind kind;
    char name[128];
    bool is_by_value, is_overridden;
    uint32_t entry, instruction; /* Guest addresses, or 0 */
    char source[96];             /* The file and line of host code, or empty */
} XlStackFrame;

typedef struct {
    XlStackFrame frames[XL_FRAME_LIMIT];
    XlHostBinary binaries[XL_FRAME_LIMIT];
    size_t frame_count, binary_count;
    bool is_cut_short;
} XlBacktrace;

/* The includer defines it: the guest address of a function in a table, or 0. */
static uint32_t xl_mapped_address(uintptr_t function);

typedef enum { XL_PLAIN_FORM, XL_ORIGINAL_FORM, XL_BY_VALUE_FORM } XlSymbolForm;

/* The same text for a function's entry and its body, in C and C++, and for the parts that compilers
 * split off. */
typedef struct {
    const char *text;
    size_t length;
    XlSymbolForm form;
} XlBareName;

static bool xl_begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static XlBareName xl_bare_name(const char *symbol)
{
    static const char by_value[] = "_ZN6direct";
    XlBareName name = {symbol, strcspn(symbol, "."), XL_PLAIN_FORM};
    if (xl_begins(symbol, "_Z")) {
        name.form = xl_begins(symbol, by_value) ? XL_BY_VALUE_FORM : XL_PLAIN_FORM;
        char *text;
        size_t length = strtoul(symbol + (name.form          ? strlen(by_value)
                                          : symbol[2] == 'L' ? 3
                                                             : 2),
                                &text, 10);
        name.text = length ? text : symbol;
        name.length = length ? strnlen(text, length) : name.length;
    }
    size_t skipped = xl_begins(name.text, "__imp__")        ? strlen("__imp__")
                     : xl_begins(name.text, "xl_original_") ? strlen("xl_original_")
                                                            : 0;
    if (skipped) {
        name.text += skipped;
        name.length -= skipped;
        name.form = XL_ORIGINAL_FORM;
    }
    return name;
}

static bool xl_is_glue(const char *name)
{
    const char *template_name = strstr(name, " xl_"); /* After its result type */
    return xl_begins(name, "xl_") || xl_begins(name, "XL_") || xl_begins(name, "xenolith") ||
           xl_begins(name, "_ZN8xenolith") || (xl_begins(name, "enter_") && strlen(name) == 22) ||
           (template_name && strchr(template_name, '<'));
}

static const XlSymbol *xl_symbol_at(const XlHostBinary *binary, uintptr_t place)
{
    const XlSymbol *nearest = NULL;
    for (size_t index = 0; index < binary->symbol_count; index++) {
        const XlSymbol *symbol = &binary->symbols[index];
        if (symbol->start <= place && place < symbol->end &&
            (!nearest || nearest->start < symbol->start)) {
            nearest = symbol;
        }
    }
    return nearest;
}

/* An override has the plain name, and so has lost its place beside the original. An import has only
 * the name that an original would have. */
static void xl_identify_frame(XlStackFrame *frame)
{
    const XlSymbol *own = xl_symbol_at(frame->binary, frame->place);
    frame->kind = XL_HOST_FRAME;
    if (!own) {
        return;
    }
    XlBareName name = xl_bare_name(own->name);
    snprintf(frame->name, sizeof frame->name, "%.*s", (int)name.length, name.text);
    bool has_form[XL_BY_VALUE_FORM + 1] = {false}, is_original = false;
    uintptr_t starts[XL_BY_VALUE_FORM + 1] = {0};
    for (size_t index = 0; index < frame->binary->symbol_count; index++) {
        const XlSymbol *symbol = &frame->binary->symbols[index];
        XlBareName other = xl_bare_name(symbol->name);
        if (other.length == name.length && memcmp(other.text, name.text, name.length) == 0) {
            has_form[other.form] = true;
            if (!strchr(symbol->name, '.')) { /* Not a part that the compiler split off */
                starts[other.form] = symbol->start;
            }
            is_original |= other.form == XL_ORIGINAL_FORM && symbol->start == own->start;
            frame->entry = frame->entry ? frame->entry : xl_mapped_address(symbol->start);
        }
    }
    if (!frame->entry && xl_begins(frame->name, "sub_")) { /* Of another binary */
        frame->entry = (uint32_t)strtoul(frame->name + strlen("sub_"), NULL, 16);
    }
    frame->is_by_value = name.form == XL_BY_VALUE_FORM;
    if (xl_is_glue(frame->name)) {
        frame->kind = XL_GLUE_FRAME;
    } else if (has_form[XL_ORIGINAL_FORM]) {
        frame->kind = is_original && has_form[XL_PLAIN_FORM] ? XL_GUEST_FRAME : XL_OVERRIDE_FRAME;
        frame->is_overridden =
            frame->kind == XL_GUEST_FRAME && starts[XL_PLAIN_FORM] != starts[XL_ORIGINAL_FORM];
    } else if (has_form[XL_BY_VALUE_FORM] || frame->entry || strcmp(frame->name, "xstart") == 0) {
        frame->kind = XL_GUEST_FRAME;
    }
}

static const XlHostBinary *xl_binary_at(XlBacktrace *trace, uintptr_t place)
{
    for (size_t index = 0; index < trace->binary_count; index++) {
        if (trace->binaries[index].start <= place && place < trace->binaries[index].end) {
            return &trace->binaries[index];
        }
    }
    trace->binaries[trace->binary_count] = xl_host_open_binary(place);
    return &trace->binaries[trace->binary_count++];
}

/* From the machine instruction that faulted, or if that is 0, from the caller. May return null. */
static XlBacktrace *xl_trace_stack(uintptr_t faulting, size_t limit)
{
    void *places[XL_FRAME_LIMIT];
    size_t count = xl_host_backtrace(places, XL_FRAME_LIMIT), first = 0;
    while (first < count && (uintptr_t)places[first] != faulting) {
        first++;
    }
    first = first < count ? first : 0;
    XlBacktrace *trace = (XlBacktrace *)calloc(1, sizeof *trace);
    for (size_t index = first; trace && index < count && index - first < limit; index++) {
        XlStackFrame *frame = &trace->frames[trace->frame_count++];
        /* A return address lies past its call. */
        frame->place = (uintptr_t)places[index] - ((uintptr_t)places[index] != faulting);
        frame->binary = xl_binary_at(trace, frame->place);
        xl_identify_frame(frame);
        trace->is_cut_short = count == XL_FRAME_LIMIT;
    }
    return trace;
}

static void xl_free_backtrace(XlBacktrace *trace)
{
    for (size_t index = 0; trace && index < trace->binary_count; index++) {
        xl_host_close_binary(&trace->binaries[index]);
    }
    free(trace);
}

/* False where the program has no symbols to tell by. */
static inline bool xl_is_fault_of_guest(uintptr_t faulting)
{
    enum { DEEPEST_HELPER = 4 };
    XlBacktrace *trace = xl_trace_stack(faulting, DEEPEST_HELPER);
    XlFrameKind kind = XL_GLUE_FRAME;
    for (size_t index = 0; trace && index < trace->frame_count && kind == XL_GLUE_FRAME; index++) {
        kind = trace->frames[index].kind;
    }
    xl_free_backtrace(trace);
    return kind == XL_GUEST_FRAME;
}

/* A frame gets one of these for its function and each inline one that it is in, innermost first. */
static void xl_note_source(XlStackFrame *frame, const char *function, const char *source)
{
    enum { FIRST_LINE = 2 }; /* As in the tool's emit/emit.h */
    const char *file = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
    char *rest;
    uint32_t start = (uint32_t)strtoul(file, &rest, 16);
    if (xl_begins(rest, ".lst:")) {
        unsigned long line = strtoul(rest + strlen(".lst:"), NULL, 10);
        frame->instruction = line >= FIRST_LINE ? start + 4 * (uint32_t)(line - FIRST_LINE) : 0;
        frame->kind = XL_GUEST_FRAME;
        return;
    }
    if (frame->kind == XL_HOST_FRAME && *function != '?') {
        snprintf(frame->name, sizeof frame->name, "%s", function);
    }
    const char *line = strrchr(file, ':');
    if (!*frame->source && line && line[1] > '0' && line[1] <= '9' && !xl_is_glue(function)) {
        snprintf(frame->source, sizeof frame->source, "%.*s",
                 (int)(line - file) + (int)strcspn(line, " "), file);
    }
}

static char *xl_take_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\n");
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return line;
}

static void xl_find_sources(XlBacktrace *trace, const XlHostBinary *binary)
{
    XlStackFrame *frames[XL_FRAME_LIMIT];
    uintptr_t places[XL_FRAME_LIMIT];
    size_t count = 0, done = 0;
    for (XlStackFrame *frame = trace->frames; frame < trace->frames + trace->frame_count; frame++) {
        if (frame->binary == binary && frame->kind != XL_GLUE_FRAME) {
            frames[count] = frame;
            places[count++] = frame->place;
        }
    }
    char *lines = count ? xl_host_source_lines(binary, places, count) : NULL;
    for (char *rest = lines; rest && *rest;) {
        const char *line = xl_take_line(&rest);
        if (xl_begins(line, "0x")) {
            done++;
        } else if (done && done <= count) {
            xl_note_source(frames[done - 1], line, xl_take_line(&rest));
        }
    }
    free(lines);
}
