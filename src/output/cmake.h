/* Text as part of a CMake script. */
#pragma once
#include "base/text.h"

/* For use between the quotes of an argument that is no list. */
void cmake_append_text(Text *text, const char *string);
/* A quoted element of a list. A relative path starts from the script's folder. */
void cmake_append_path(Text *text, const char *path);

/* An unmatched bracket or a backslash joins an element to the next, whatever the escapes. CMake
 * also copies a dependency into its own files as it is, where a few more characters are syntax. */
bool cmake_can_list(const char *path);
/* Whether it stays one plain path when a command expands it and evaluates it as a source. */
bool cmake_can_build(const char *path);
