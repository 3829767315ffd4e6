/* What is left of a function when everything that depends on its address is taken out. */
#pragma once
#include "report/references.h"

/* An address that an instruction names. */
typedef struct {
    uint32_t address;
    uint32_t function; /* The index of the one that starts there, or NO_FUNCTION */
} Link;

/* Each is next to its inverse, so that `relation ^ 1` gives that. */
typedef enum {
    RELATION_CALLEE, /* Or a function whose address it takes */
    RELATION_CALLER,
    RELATION_NEXT_SLOT, /* In a table of function pointers */
    RELATION_PREVIOUS_SLOT,
    RELATION_COUNT
} Relation;

typedef struct {
    uint64_t identity;    /* Of its import or symbol, or 0 */
    uint64_t code;        /* Of `words` and the branches among them */
    uint64_t content;     /* Of `code` and `literals` */
    Uint32Array words;    /* The instructions, with relocated fields cleared */
    Uint32Array places;   /* The address of each */
    Uint32Array literals; /* A hash of each string and read-only number that it uses */
    ARRAY(Link) links;    /* In the order of the instructions */
    Uint32Array related[RELATION_COUNT]; /* Sorted indices of functions */
    Uint32Array features;                /* Sorted; empty until a comparison needs them */
} Fingerprint;

/* One for each function of the program. */
Fingerprint *fingerprints_take(Arena *arena, const References *references);

/* In percent. Registers and the layout of the frame do not count. Only equal content gets 100. */
uint32_t fingerprint_similarity(Arena *arena, Fingerprint *left, Fingerprint *right);

/* Appends hashes that few other functions have, and that most edits leave alone. */
void fingerprint_landmarks(Arena *arena, const Fingerprint *print, Uint32Array *landmarks);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}
