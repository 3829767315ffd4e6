#include "profile/records.h"

#include "base/file.h"

bool records_read(Arena *arena, const char *path, RecordArray *records, Text *comments,
                  Diagnostics *diagnostics)
{
    Bytes text;
    if (!file_read_text(arena, path, &text, diagnostics)) {
        return false;
    }
    *records = (RecordArray){0};
    XlRecordReader reader = {.at = (const char *)text.data};
    for (XlRecord record; xl_read_record(&reader, &record);) {
        ARRAY_PUSH(arena, records, record);
    }
    if (reader.problem) {
        diagnose_error(diagnostics, (Location){path, reader.line, 0}, "%s", reader.problem);
        diagnose_hint(diagnostics,
                      strstr((const char *)text.data, "\n<<<<<<<")
                          ? "keep both sides of the conflict and delete its markers; counts add up"
                      : reader.has_heading ? "mend or delete the line, or record the profile again"
                                           : "name a file that --record-profile has written");
    }
    const char *at = (const char *)text.data;
    for (size_t length; comments && (length = xl_find_comment(&at)); at += length) {
        text_format(comments, "%.*s\n", (int)length, at);
    }
    records->count = (uint32_t)xl_merge_records(records->items, records->count);
    return !reader.problem;
}

RecordArray records_of(RecordArray records, uint64_t executable)
{
    RecordArray found = {0};
    ARRAY_FOR_EACH(record, &records) {
        if (record->executable == executable && found.count++ == 0) {
            found.items = record;
        }
    }
    return found;
}
