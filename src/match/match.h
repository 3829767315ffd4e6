/* Pairs the functions of two versions of a program, and carries addresses from one to the other. */
#pragma once
#include "match/fingerprint.h"

/* What first led to a pair. */
typedef enum {
    PAIRED_BY_NAME,
    PAIRED_BY_CODE,
    PAIRED_BY_CALLS,
    PAIRED_BY_ORDER,
    PAIRED_BY_SIMILARITY,
} PairReason;

typedef struct {
    uint32_t partner; /* An index into the other version's functions, or NO_FUNCTION */
    /* The rest is only set in the old version. */
    PairReason reason;
    uint32_t similarity;
    bool is_sure;
} Pairing;

typedef struct {
    const References *references;
    const Function *functions;
    uint32_t count;
    Fingerprint *prints; /* One for each function, as are the pairings */
    Pairing *pairings;
    /* From data to where the other version has it, or to DISPUTED if its users disagree. */
    Map data;
} Version;

typedef struct {
    Arena *arena;
    Version old, new;
} Match;

/* pair.c */
const Match *match_programs(Arena *arena, const Program *old, const Program *new);

/* addresses.c */
typedef enum {
    MOVE_SURE,
    MOVE_CHANGED, /* The same instructions, in a function that has changed elsewhere */
    MOVE_LIKELY,
    MOVE_FAILED,
} MoveKind;

typedef struct {
    MoveKind kind;
    uint32_t address;   /* 0 if it failed */
    const char *remark; /* A clause that says why it is not sure; otherwise null */
} Move;

/* Of the function that starts there; otherwise as match_move_place. */
Move match_move_function(const Match *match, uint32_t address);
/* Of an instruction or of data. */
Move match_move_place(const Match *match, uint32_t address);

/* The old function that starts there, if it is paired and its code differs: then its partner. */
const Function *match_changed_function(const Match *match, uint32_t address);
