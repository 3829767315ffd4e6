#include "base/string.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"

#define DIGITS "0123456789"

bool string_is_identifier(const char *string)
{
    const char *at = string;
    while (isalnum((unsigned char)*at) || *at == '_') {
        at++;
    }
    return at != string && !*at && !isdigit((unsigned char)*string);
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static bool is_same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

bool string_equals_any_case(const char *left, const char *right)
{
    for (; *left && is_same_letter(*left, *right); left++, right++) {
    }
    return *left == *right;
}

/* Up to the pattern's first |. After a mismatch, the last * takes one more character. */
static bool matches_alternative(const char *string, const char *pattern, bool any_case)
{
    const char *after_star = NULL, *retry = NULL;
    for (;;) {
        bool is_over = *pattern == '|' || *pattern == '\0';
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = string;
        } else if (!*string) {
            return is_over;
        } else if (*pattern == '#' && isdigit((unsigned char)*string)) {
            string += strspn(string, DIGITS);
            pattern++;
        } else if (!is_over && *pattern != '#' &&
                   (any_case ? is_same_letter(*pattern, *string) : *pattern == *string)) {
            string++;
            pattern++;
        } else if (after_star) {
            string = ++retry;
            pattern = after_star;
        } else {
            return false;
        }
    }
}

static bool matches(const char *string, const char *pattern, bool any_case)
{
    while (!matches_alternative(string, pattern, any_case)) {
        pattern = strchr(pattern, '|');
        if (!pattern) {
            return false;
        }
        pattern++;
    }
    return true;
}

bool string_matches(const char *string, const char *pattern)
{
    return matches(string, pattern, false);
}

bool string_matches_any_case(const char *string, const char *pattern)
{
    return matches(string, pattern, true);
}

int string_compare_numbered(const char *left, const char *right)
{
    size_t same = 0;
    while (left[same] && left[same] == right[same]) {
        same++;
    }
    size_t left_digits = strspn(left + same, DIGITS), right_digits = strspn(right + same, DIGITS);
    bool is_in_number =
        (left_digits && right_digits) || (same && isdigit((unsigned char)left[same - 1]));
    if (is_in_number && left_digits != right_digits) {
        return left_digits < right_digits ? -1 : 1;
    }
    return (unsigned char)left[same] - (unsigned char)right[same];
}

uint32_t string_distance(const char *left, const char *right)
{
    enum { LONGEST = 48 };
    uint32_t length = (uint32_t)strnlen(right, LONGEST), row[LONGEST + 1];
    for (uint32_t j = 0; j <= LONGEST; j++) {
        row[j] = j;
    }
    for (uint32_t i = 0; i < LONGEST && left[i]; i++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t j = 0; j < length; j++) {
            bool differs = !is_same_letter(left[i], right[j]);
            uint32_t best = MINIMUM(diagonal + differs, MINIMUM(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[length];
}

bool string_to_address(const char *string, uint32_t *address)
{
    const char *digits = string + (string_matches_any_case(string, "0x*") ? 2 : 0);
    size_t count = strspn(digits, "0123456789ABCDEFabcdef");
    *address = (uint32_t)strtoul(digits, NULL, 16);
    return count >= 1 && count <= 8 && digits[count] == '\0';
}

bool string_names_address(const char *name, uint32_t *address)
{
    return string_starts_with(name, "sub_") && string_to_address(name + strlen("sub_"), address);
}

char *string_split(char **rest, const char *separators)
{
    char *piece = *rest;
    *rest = piece ? strpbrk(piece, separators) : NULL;
    if (*rest) {
        *(*rest)++ = '\0';
    }
    return piece;
}

char *string_next_word(char **rest, const char *separators)
{
    char *word;
    while ((word = string_split(rest, separators)) && !*word) {
    }
    return word;
}

void string_replace(char *string, char old, char replacement)
{
    for (char *at = string; (at = strchr(at, old));) {
        *at++ = replacement;
    }
}

char *string_lower_case(char *string)
{
    for (char *at = string; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return string;
}

const char *string_find(const char *text, size_t size, const char *wanted, size_t length)
{
    if (length == 0) {
        return text;
    }
    for (size_t at = 0; length <= size && at <= size - length; at++) {
        const char *found = memchr(text + at, *wanted, size - length + 1 - at);
        if (!found || memcmp(found, wanted, length) == 0) {
            return found;
        }
        at = (size_t)(found - text);
    }
    return NULL;
}
