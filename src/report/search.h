/* From a string, a number or a name to the functions that use it. */
#pragma once
#include "report/references.h"

typedef struct {
    uint32_t address;         /* Of the instruction or the word */
    const Function *function; /* Null for a word of data */
    const char *how;          /* "reads it" */
} Hit;
typedef ARRAY(Hit) HitArray;

typedef struct {
    uint32_t address; /* 0 for a number */
    const char *kind; /* "string", "import", "class", "function", "symbol", "address", "number" */
    const char *text;
    HitArray hits;
} Match;
typedef ARRAY(Match) MatchArray;

/* Text matches anywhere in a string or a name, in any letter case. */
MatchArray search_program(Arena *arena, const References *references, const char *query);

/* What uses the byte at an address, or the string or table around it. */
HitArray search_users(Arena *arena, const References *references, uint32_t address);

void report_hits(Text *text, HitArray hits);
void report_matches(Text *text, MatchArray matches);
void report_matches_json(Text *text, MatchArray matches);
