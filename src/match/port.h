/* Carries a port over to the new version: its configuration, and what its sources must change. */
#pragma once
#include "match/match.h"

/* Something for the user to look at. */
typedef struct {
    Location location;
    const char *text; /* As it is written there */
    Move move;
    const char *replacement; /* In the form of `text`; null if the move failed */
} Finding;
typedef ARRAY(Finding) FindingArray;

typedef struct {
    const char *path;
    Bytes contents;
} MovedFile;

typedef struct {
    ARRAY(MovedFile) files; /* The configuration and those it names; nothing is written yet */
    uint32_t moved_count;
    FindingArray settings; /* Left out, or with MOVE_CHANGED moved and to be checked */
    FindingArray sources;
} Port;

/* configuration.c. `output` is where the new configuration is to be. False after an error. */
bool port_move_configuration(Port *port, const Match *match, const char *output,
                             Diagnostics *diagnostics);

/* sources.c */
bool port_review_sources(Port *port, const Match *match, Diagnostics *diagnostics);

/* results.c. Without a configuration the port is empty. */
void match_append_text(Text *text, const Match *match, const Port *port, bool lists_all);
void match_append_json(Text *text, const Match *match, const Port *port);
