/* What follows the message of a stop, on either runtime. */
#pragma once
#include "backtrace.h"

typedef struct {
    uintptr_t host_instruction; /* 0 unless the stop is for a fault */
    bool is_guest_access;       /* To `address` */
    uint32_t address;
} XlFaultPlace;

typedef struct {
    XlFaultPlace fault;
    const PPCContext *context; /* May be null */
    const uint8_t *base;
    bool is_sealed;
    uint64_t kept_registers; /* In the context: a bit for each of r0 to r31, and then for LR */
} XlCrash;

/* Leaves out how the thread started, and how the stop was made. */
static void xl_trim_backtrace(XlBacktrace *trace, const XlCrash *crash)
{
    size_t first = 0, end = trace->frame_count;
    for (size_t index = 0; index < trace->frame_count; index++) {
        const XlStackFrame *frame = &trace->frames[index];
        end = frame->kind >= XL_OVERRIDE_FRAME && !trace->is_cut_short ? index + 1 : end;
        if (!crash->fault.host_instruction && strcmp(frame->name, "xenolith_stop") == 0) {
            first = index + 1;
        }
    }
    size_t count = 0;
    for (size_t index = first; index < end; index++) {
        const XlStackFrame *frame = &trace->frames[index];
        /* An entry and the body that it calls are one guest frame. */
        bool is_entry = count && trace->frames[count - 1].is_by_value && !frame->is_by_value &&
                        strcmp(trace->frames[count - 1].name, frame->name) == 0;
        if (frame->kind != XL_GLUE_FRAME && !is_entry) {
            trace->frames[count++] = *frame;
        }
    }
    trace->frame_count = count;
}

static void xl_print_frame(FILE *report, const XlStackFrame *frame)
{
    fprintf(report, "  in %s", frame->kind == XL_GUEST_FRAME || !*frame->name ? "" : "host code: ");
    fputs(*frame->name ? frame->name : "a function without a name", report);
    if (frame->kind == XL_GUEST_FRAME && frame->entry) {
        fprintf(report, " (0x%08X)", frame->entry);
    }
    if (frame->instruction) {
        fprintf(report, " at 0x%08X", frame->instruction);
    } else if (frame->kind != XL_GUEST_FRAME && *frame->source) {
        fprintf(report, " at %s", frame->source);
    } else if (frame->binary->path) { /* For addr2line, on a build with debug information */
        const char *file = strrchr(frame->binary->path, '/');
        fprintf(report, " at %s+0x%zx", file ? file + 1 : frame->binary->path,
                (size_t)(frame->place - frame->binary->bias));
    }
    fputc('\n', report);
}

/* An override that ends by calling the original leaves no frame, yet it is the first suspect. */
static void xl_print_hidden_override(FILE *report, const XlBacktrace *trace, size_t index)
{
    const XlStackFrame *frame = &trace->frames[index];
    bool is_shown = index + 1 < trace->frame_count && frame[1].kind != XL_GUEST_FRAME;
    if (frame->is_overridden && !is_shown) {
        fprintf(report, "  through host code: the override of %s\n", frame->name);
    }
}

/* An access with a displacement gives its base register away. */
static void xl_print_access(FILE *report, const XlCrash *crash, uint32_t instruction)
{
    enum { FIRST = 32, FIRST_FLOAT = 48, LOAD_64 = 58, STORE_64 = 62, PAGE = 0x1000 };
    static const char *const names[] = {"lwz", "lbz", "stw", "stb", "lhz",  "lha",
                                        "sth", NULL,  "lfs", "lfd", "stfs", "stfd"};
    const uint8_t *bytes = crash->base + instruction;
    uint32_t word = (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    uint32_t opcode = word >> 26, pointer = word >> 16 & 31, address = crash->fault.address;
    bool is_wide = (opcode == LOAD_64 || opcode == STORE_64) && !(word & 2);
    uint32_t pair = (opcode - FIRST) / 2; /* The second of each updates the base */
    const char *name = pair < sizeof names / sizeof *names ? names[pair] : NULL;
    if (is_wide) {
        name = opcode == LOAD_64 ? "ld" : "std";
    }
    fprintf(report, "  the instruction at 0x%08X is 0x%08X", instruction, word);
    int32_t offset = (int16_t)(is_wide ? word & ~3U : word);
    if (name) {
        fprintf(report, ": %s%s %c%u,%d(r%u)", name, (is_wide ? word : opcode) & 1 ? "u" : "",
                opcode >= FIRST_FLOAT && !is_wide ? 'f' : 'r', word >> 21 & 31, offset, pointer);
    }
    /* At the start of a page, the access may have begun in the one before. */
    if (name && pointer && (address % PAGE || !address)) {
        fprintf(report, ", with r%u=0x%08X", pointer, address - (uint32_t)offset);
    }
    fputc('\n', report);
}

static void xl_print_registers(FILE *report, const XlCrash *crash, uint64_t registers,
                               const char *heading)
{
    enum { PER_LINE = 4, COLUMN = 24, LINK = 32 };
    const PPCContext *context = crash->context;
    /* The SDK has them in another order. */
#define XL_FOUR(a, b, c, d) \
    context->r##a.u64, context->r##b.u64, context->r##c.u64, context->r##d.u64
    const uint64_t values[] = {
        XL_FOUR(0, 1, 2, 3),     XL_FOUR(4, 5, 6, 7),     XL_FOUR(8, 9, 10, 11),
        XL_FOUR(12, 13, 14, 15), XL_FOUR(16, 17, 18, 19), XL_FOUR(20, 21, 22, 23),
        XL_FOUR(24, 25, 26, 27), XL_FOUR(28, 29, 30, 31), context->lr};
    fprintf(report, "  %s:", heading);
    for (int number = 0, count = 0, width = 0; number <= LINK; number++) {
        if (registers >> number & 1) {
            char name[8] = "lr";
            if (number != LINK) {
                snprintf(name, sizeof name, "r%d", number);
            }
            bool starts_line = count++ % PER_LINE == 0;
            fprintf(report, "%*s", starts_line ? 0 : COLUMN - width, starts_line ? "\n  " : "");
            width = fprintf(report, "%4s=0x%08llX", name, (unsigned long long)values[number]);
        }
    }
    fputc('\n', report);
}

static void xl_report_crash(FILE *report, const XlCrash *crash)
{
    XlBacktrace *trace = xl_trace_stack(crash->fault.host_instruction, XL_FRAME_LIMIT);
    if (!trace) {
        return;
    }
    xl_trim_backtrace(trace, crash);
    for (size_t index = 0; index < trace->binary_count; index++) {
        xl_find_sources(trace, &trace->binaries[index]);
    }
    bool has_guest = false, has_lines = false, has_override = false;
    for (XlStackFrame *frame = trace->frames; frame < trace->frames + trace->frame_count; frame++) {
        xl_print_frame(report, frame);
        xl_print_hidden_override(report, trace, (size_t)(frame - trace->frames));
        has_guest |= frame->kind == XL_GUEST_FRAME;
        has_override |= frame->kind == XL_OVERRIDE_FRAME;
        has_lines |= frame->instruction != 0;
    }
    fputs(trace->is_cut_short ? "  and more\n" : "", report);
    if (trace->frames->instruction && crash->fault.is_guest_access) {
        xl_print_access(report, crash, trace->frames->instruction);
    }
    if (crash->context && (has_guest || has_override)) {
        enum { THREAD_POINTER = 13 };
        if (trace->frames->kind != XL_GUEST_FRAME) {
            xl_print_registers(report, crash, crash->kept_registers,
                               "registers, as host code has them");
        } else if (!crash->is_sealed) {
            xl_print_registers(report, crash, crash->kept_registers,
                               "registers, which may be as old as the last call or return");
        } else {
            xl_print_registers(report, crash, 1 << THREAD_POINTER,
                               "registers (the development preset shows the others)");
        }
    }
#ifdef __linux__
    if (has_guest && !has_lines) {
        fputs("  guest addresses need addr2line, and a build with debug information or "
              "XENOLITH_LINE_TABLES=ON\n",
              report);
    }
#endif
    xl_free_backtrace(trace);
}
