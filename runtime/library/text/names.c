#include "names.h"

static Name **bucket_of(const NameTable *table, const char *text)
{
    enum { CASE_BIT = 'a' ^ 'A' };
    uint64_t hash = 0;
    for (; *text; text++) {
        hash = (hash + ((uint8_t)*text | CASE_BIT)) * 0x9E3779B97F4A7C15U;
    }
    return &table->buckets[(hash >> 32) % table->capacity];
}

static void insert(NameTable *table, Name *name)
{
    Name **bucket = bucket_of(table, name->text);
    name->next = *bucket;
    *bucket = name;
}

static void grow(NameTable *table)
{
    NameTable old = *table;
    table->capacity = 2 * old.capacity + 63;
    table->buckets = xl_allocated(calloc(table->capacity, sizeof *table->buckets));
    for (size_t index = 0; index < old.capacity; index++) {
        for (Name *name = old.buckets[index], *next; name; name = next) {
            next = name->next;
            insert(table, name);
        }
    }
    free(old.buckets);
}

void xl_add_name(NameTable *table, Name *name)
{
    if (table->count++ == table->capacity) {
        grow(table);
    }
    insert(table, name);
}

void xl_remove_name(NameTable *table, const Name *name)
{
    Name **link = bucket_of(table, name->text);
    while (*link != name) {
        link = &(*link)->next;
    }
    *link = name->next;
    table->count--;
}

Name *xl_next_name(const NameTable *table, const char *text, const Name *previous)
{
    if (!table->count) {
        return NULL;
    }
    Name *name = previous ? previous->next : *bucket_of(table, text);
    while (name && !xl_same_name(name->text, text)) {
        name = name->next;
    }
    return name;
}
