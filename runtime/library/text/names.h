/* A hash table of names that ignores ASCII letter case. A zeroed one is empty. */
#pragma once
#include "../kernel.h"

/* The caller owns it, and may make it part of something larger. */
typedef struct Name {
    char *text;
    struct Name *next;
} Name;

typedef struct {
    Name **buckets;
    size_t count, capacity;
} NameTable;

void xl_add_name(NameTable *table, Name *name);
void xl_remove_name(NameTable *table, const Name *name);
/* The next after `previous`, which may be null, that has the text in any letter case; or null. */
Name *xl_next_name(const NameTable *table, const char *text, const Name *previous);
