/* Finds the words and the hook declarations in a port's own C and C++ sources. */
#pragma once
#include "base/map.h"
#include "scan/declarations.h"

typedef struct {
    const char *name;     /* Without "__imp__" */
    Location location;    /* Of its first use */
    bool is_only_defined; /* Its one use is as the name of an override */
    Location override;    /* Where it is the name of an override, if anywhere */
    bool may_be_member;   /* Somewhere it stands where a member of the context could */
    /* There, as in &ctx.r0 or offsetof(PPCContext, r0), and as in &ctx.r0.u64 */
    bool has_address_taken, has_field_address_taken;
} SourceWord;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    Map known_words;
    ARRAY(SourceWord) words; /* Any may be a function: hooks are written through macros */
    DeclarationArray declarations;
} Scan;

#define SCAN_SOURCE_PATTERNS                                                                     \
    "*.c|*.cc|*.cpp|*.cxx|*.c++|*.h|*.hh|*.hpp|*.hxx|*.h++|*.m|*.mm|*.cppm|*.ixx|*.ipp|*.tpp|*." \
    "inl|*.inc|*.def"

/* Whether a file of this name, found in a folder of hook sources, is one of them. */
bool scan_wants_file(const char *name);

/* Returns false if the file cannot be read. Its text goes to `scratch`. */
bool scan_file(Scan *scan, const char *path, Arena *scratch);
