#include "profile/merge.h"

#include "base/map.h"
#include "profile/records.h"

/* Sessions of one title may have loaded different modules, but all have its entry point. */
static bool is_same_title(Arena *arena, Map *executables, RecordArray records)
{
    bool is_same = executables->count == 0 || records.count == 0;
    ARRAY_FOR_EACH(record, &records) {
        is_same |= map_get(executables, record->executable) != MAP_ABSENT;
    }
    ARRAY_FOR_EACH(record, &records) {
        map_put(arena, executables, record->executable, 0);
    }
    return is_same;
}

bool profile_merge(Text *text, StringArray paths, Diagnostics *diagnostics)
{
    Arena arena = {0};
    RecordArray all = {0};
    Map executables = {0};
    bool is_sound = true;
    text_append(text, XL_PROFILE_HEADING "\n");
    ARRAY_FOR_EACH(path, &paths) {
        RecordArray records = {0};
        if (!records_read(&arena, *path, &records, text, diagnostics)) {
            is_sound = false;
        } else if (!is_same_title(&arena, &executables, records)) {
            diagnose_error(diagnostics, in_file(*path),
                           "this was recorded with another executable than the profiles before it");
            diagnose_hint(diagnostics, "merge only the profiles of one version of a game");
            is_sound = false;
        }
        ARRAY_FOR_EACH(record, &records) {
            ARRAY_PUSH(&arena, &all, *record);
        }
    }
    size_t count = xl_merge_records(all.items, all.count);
    for (size_t index = 0; index < count; index++) {
        char line[XL_LONGEST_RECORD];
        xl_format_record(line, all.items, index);
        text_append(text, line);
    }
    arena_free(&arena);
    return is_sound;
}
