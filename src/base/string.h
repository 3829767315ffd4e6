/* Reading and comparing strings. Letter case is ASCII's. */
#pragma once
#include <string.h>

#include "base/bytes.h"

bool string_is_identifier(const char *string);
bool string_starts_with(const char *string, const char *prefix);
bool string_equals_any_case(const char *left, const char *right);

/* In a pattern, * stands for any text, # for one or more digits, and | separates alternatives. */
bool string_matches(const char *string, const char *pattern);
bool string_matches_any_case(const char *string, const char *pattern);

/* As strcmp, but with numbers in the order of their values: "a.9" comes before "a.10". */
int string_compare_numbered(const char *left, const char *right);
/* A word at a greater distance from a name was not meant for it. */
enum { MOST_SLIPS = 2 };
/* Levenshtein's, ignoring case, of as much of each word as a name could have. */
uint32_t string_distance(const char *left, const char *right);

/* Reads up to eight hexadecimal digits, with or without "0x", and nothing else. */
bool string_to_address(const char *string, uint32_t *address);
/* The same for a function's name such as sub_82001000. */
bool string_names_address(const char *name, uint32_t *address);

/* Cuts the text before the first of the separators off `*rest`, in place. `*rest` becomes null
 * with the last piece, after which the result is null. */
char *string_split(char **rest, const char *separators);
/* The same, but skips empty pieces. */
char *string_next_word(char **rest, const char *separators);
void string_replace(char *string, char old, char replacement);
/* In place. */
char *string_lower_case(char *string);

/* Where `length` characters of `wanted` first occur within `size` of `text`, or null. */
const char *string_find(const char *text, size_t size, const char *wanted, size_t length);
