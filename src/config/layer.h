/* The keys that describe one binary. The dialects share nearly all of them, so each is accepted in
 * every dialect; they differ in which tables are layers, and in what order. */
#pragma once
#include "config/reader.h"

/* Merges a table's includes, and then its own keys, into `config`. */
void layer_read(Table *table, Config *config);

/* A table that has been asked for every key of a layer. */
Table layer_list_keys(Reader *reader);

/* The part of a layer that [project] may hold too. */
void layer_read_build_settings(Table *table, Config *config);

/* The part of a layer that lists addresses. Entries are appended in the order of the files. */
void layer_read_entries(Table *table, Config *config);
