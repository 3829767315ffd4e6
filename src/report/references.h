/* Cross-references: which code uses which data, and what that data is. Only reports need them. */
#pragma once
#include "analysis/views/survey.h"
#include "base/text.h"

typedef enum {
    USE_READ,
    USE_WRITE,
    USE_ADDRESS,  /* The instruction completes the address */
    USE_POINTER,  /* A word of data holds the address */
    USE_CONSTANT, /* The instruction completes a number that is no address of the image */
    USE_KIND_COUNT
} UseKind;

typedef struct {
    uint32_t source, target;
    uint8_t kind; /* UseKind */
    /* Of a read or a write */
    uint8_t size;
    uint8_t family;  /* PpcFamily */
    bool is_indexed; /* An unknown index is added to the target */
} Use;
typedef ARRAY(Use) UseArray;

typedef struct {
    uint32_t address, size; /* In bytes, without the terminator */
    bool is_wide;           /* UTF-16 */
} GuestString;

typedef struct {
    uint32_t address, size;
    const char *class_name; /* Null without type information: then it may be any table */
} Vtable;

typedef struct {
    uint32_t target;
    const Use *use;
} User;

typedef struct {
    const Survey *survey;
    const Program *program;
    const Image *image;
    /* Each is sorted by its first member. */
    UseArray uses;     /* At most one for each source */
    ARRAY(User) users; /* The same uses, by target */
    ARRAY(GuestString) strings;
    ARRAY(Vtable) vtables;
} References;

/* references.c */
const References *references_find(Arena *arena, const Survey *survey);
/* The users of the addresses from `first` up to `end` are those from the result up to `*stop`. */
const User *references_users(const References *references, uint32_t first, uint32_t end,
                             const User **stop);
/* Each of these three is null if the address lies in none. */
const Function *references_function_around(const References *references, uint32_t address);
const GuestString *references_string_around(const References *references, uint32_t address);
const Vtable *references_vtable_around(const References *references, uint32_t address);
/* "read", "write", "address", "pointer" or "constant". */
const char *use_kind_name(UseKind kind);
/* "reads", "writes", "takes", "points to" or "builds". */
const char *use_kind_verb(UseKind kind);

/* uses.c: appends what the function's instructions use. */
void uses_find(Arena *arena, Arena *scratch, const Program *program, const Function *function,
               UseArray *uses);

/* strings.c */
/* Adds the strings of a stretch of data. Needs the users. */
void strings_find(Arena *arena, References *references, uint32_t start, uint32_t end);
/* As UTF-8, from `address` on. A byte of another encoding becomes "?". */
void string_append_text(Text *text, const Image *image, const GuestString *string, uint32_t address,
                        uint32_t most_characters);

/* describe.c. All text is printable, and nothing is appended where nothing is known. */
/* The symbol from the file or a linker map, or null. */
const char *function_symbol(const Function *function);
/* Its name, and its symbol or class if it has one. */
void describe_function(Text *text, const Function *function);
/* What lies at an address: a string, an import, a vtable, a function, a symbol, or a pointer. */
void describe_address(Text *text, const References *references, uint32_t address);
/* The same for a use's target, or else the number that it reads. */
void describe_use(Text *text, const References *references, const Use *use);
/* Lane `lane` of what a float or vector read gets at the start of the program. */
bool use_float_value(const Image *image, const Use *use, uint32_t lane, double *value);
