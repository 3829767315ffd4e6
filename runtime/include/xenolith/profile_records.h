/* The text of a profile, for the program that records one and for the tool that reads it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XL_PROFILE_FORMAT "xenolith-profile"
#define XL_PROFILE_HEADING XL_PROFILE_FORMAT " 1"

typedef enum {
    XL_RECORD_FUNCTION,
    XL_RECORD_BRANCH,
    XL_RECORD_CALL,
    XL_RECORD_TARGET,
    XL_RECORD_KIND_COUNT
} XlRecordKind;

typedef struct {
    uint64_t executable; /* The first 16 digits of its image hash */
    uint32_t address;
    uint32_t kind;      /* XlRecordKind */
    uint32_t target;    /* Only of XL_RECORD_TARGET */
    uint64_t counts[2]; /* The second is how often a branch was not taken */
} XlRecord;

static const char *const xl_record_names[XL_RECORD_KIND_COUNT] = {"function", "branch", "call",
                                                                  "target"};

enum { XL_LONGEST_RECORD = 128 };

/* Each of these three moves `*at` past what it takes, and past the blanks after that. */
static inline bool xl_take_blanks(const char **at, size_t length)
{
    size_t blanks = strspn(*at + length, " \t\r");
    bool is_whole = length && (blanks || strchr("\n#", (*at)[length]));
    *at += is_whole ? length + blanks : 0;
    return is_whole;
}

static inline bool xl_take_word(const char **at, const char *word)
{
    return strncmp(*at, word, strlen(word)) == 0 && xl_take_blanks(at, strlen(word));
}

/* Hexadecimal if it is to have a certain number of digits. Too large a count becomes the largest.
 */
static inline bool xl_take_number(const char **at, size_t digits, uint64_t *number)
{
    size_t length = strspn(*at, digits ? "0123456789ABCDEFabcdef" : "0123456789");
    *number = length ? strtoull(*at, NULL, digits ? 16 : 10) : 0;
    return (!digits || length == digits) && xl_take_blanks(at, length);
}

/* Starts as {text}, and ends at the text's zero byte. */
typedef struct {
    const char *at;
    uint32_t line;
    bool has_heading, has_executable;
    uint64_t executable;
    const char *problem; /* With the line, if it is no part of a profile */
} XlRecordReader;

static inline bool xl_take_record(XlRecordReader *reader, XlRecord *record)
{
    const char **at = &reader->at;
    uint32_t kind = 0;
    while (kind < XL_RECORD_KIND_COUNT && !xl_take_word(at, xl_record_names[kind])) {
        kind++;
    }
    uint64_t address = 0, target = 0, first = 0, second = 0;
    if (kind == XL_RECORD_KIND_COUNT) {
        reader->problem = "a line starts with executable, function, branch, call or target";
    } else if (!reader->has_executable) {
        reader->problem = "no line before this one says which executable it is for";
    } else if (!xl_take_number(at, 8, &address) ||
               (kind == XL_RECORD_TARGET && !xl_take_number(at, 8, &target))) {
        reader->problem = "an address has eight hexadecimal digits";
    } else if (!xl_take_number(at, 0, &first) ||
               (kind == XL_RECORD_BRANCH && !xl_take_number(at, 0, &second))) {
        reader->problem = "a count is missing, or is no decimal number";
    }
    XlRecord taken = {
        reader->executable, (uint32_t)address, kind, (uint32_t)target, {first, second}};
    *record = taken;
    return !reader->problem;
}

/* Returns whether the line has a record. */
static inline bool xl_take_line(XlRecordReader *reader, XlRecord *record)
{
    const char **at = &reader->at;
    if (xl_take_word(at, XL_PROFILE_FORMAT)) {
        reader->has_heading = xl_take_word(at, "1");
        reader->problem = reader->has_heading ? NULL : "a newer xenolith wrote this profile";
    } else if (!reader->has_heading) {
        reader->problem = "this is no profile, which starts with '" XL_PROFILE_HEADING "'";
    } else if (xl_take_word(at, "executable")) {
        reader->has_executable = xl_take_number(at, 16, &reader->executable);
        reader->problem = reader->has_executable ? NULL : "an executable has 16 hexadecimal digits";
    } else {
        return xl_take_record(reader, record);
    }
    return false;
}

/* False at the end, and at a problem. Profiles that were joined end to end read as one. */
static inline bool xl_read_record(XlRecordReader *reader, XlRecord *record)
{
    bool found = false;
    while (!found && *reader->at && !reader->problem) {
        reader->line++;
        reader->at += strncmp(reader->at, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        reader->at += strspn(reader->at, " \t\r");
        found = !strchr("\n#", *reader->at) && xl_take_line(reader, record);
        if (!reader->problem && !strchr("\n#", *reader->at)) {
            reader->problem = "the line goes on after its last number";
        }
        reader->at += strcspn(reader->at, "\n");
        reader->at += *reader->at == '\n';
    }
    return found && !reader->problem;
}

/* Moves `*at` to the next comment and returns its length, or 0 if there is none. */
static inline size_t xl_find_comment(const char **at)
{
    *at += strcspn(*at, "#");
    return strcspn(*at, "\r\n");
}

static inline int xl_compare_records(const void *left_item, const void *right_item)
{
    const XlRecord *left = (const XlRecord *)left_item, *right = (const XlRecord *)right_item;
    const uint64_t keys[][2] = {{left->executable, right->executable},
                                {left->address, right->address},
                                {left->kind, right->kind},
                                {left->target, right->target}};
    size_t key = 0;
    while (key < 3 && keys[key][0] == keys[key][1]) {
        key++;
    }
    return (keys[key][0] > keys[key][1]) - (keys[key][0] < keys[key][1]);
}

static inline uint64_t xl_add_counts(uint64_t left, uint64_t right)
{
    return left + right < left ? UINT64_MAX : left + right;
}

/* Sorts the records, adds up those of one place, and returns how many are left. */
static inline size_t xl_merge_records(XlRecord *records, size_t count)
{
    if (count == 0) {
        return 0;
    }
    qsort(records, count, sizeof *records, xl_compare_records);
    XlRecord *last = records;
    for (const XlRecord *next = records + 1; next != records + count; next++) {
        if (xl_compare_records(last, next) == 0) {
            last->counts[0] = xl_add_counts(last->counts[0], next->counts[0]);
            last->counts[1] = xl_add_counts(last->counts[1], next->counts[1]);
        } else {
            *++last = *next;
        }
    }
    return (size_t)(last - records) + 1;
}

/* What the record at `index` adds to the text of merged records, after the heading's line. */
static inline void xl_format_record(char text[XL_LONGEST_RECORD], const XlRecord *records,
                                    size_t index)
{
    const XlRecord *record = &records[index];
    char executable[32] = "", target[16] = "", second[24] = "";
    if (index == 0 || record[-1].executable != record->executable) {
        snprintf(executable, sizeof executable, "executable %016llx\n",
                 (unsigned long long)record->executable);
    }
    if (record->kind == XL_RECORD_TARGET) {
        snprintf(target, sizeof target, " %08X", (unsigned)record->target);
    } else if (record->kind == XL_RECORD_BRANCH) {
        snprintf(second, sizeof second, " %llu", (unsigned long long)record->counts[1]);
    }
    snprintf(text, XL_LONGEST_RECORD, "%s%s %08X%s %llu%s\n", executable,
             xl_record_names[record->kind], (unsigned)record->address, target,
             (unsigned long long)record->counts[0], second);
}
