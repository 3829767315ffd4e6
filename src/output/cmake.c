#include "output/cmake.h"

#include "base/path.h"

static void append_escaped(Text *text, const char *string, const char *special)
{
    for (; *string; string++) {
        if (*string == '\n' || *string == '\r') {
            text_append(text, *string == '\n' ? "\\n" : "\\r");
        } else {
            text_append(text, strchr(special, *string) ? "\\" : "");
            text_append_char(text, *string);
        }
    }
}

void cmake_append_text(Text *text, const char *string)
{
    append_escaped(text, string, "\\\"$@");
}

void cmake_append_path(Text *text, const char *path)
{
    text_append(text, path_is_absolute(path) ? "\"" : "\"${CMAKE_CURRENT_LIST_DIR}/");
    append_escaped(text, path, "\\\"$@;");
    text_append(text, "\"");
}

bool cmake_can_list(const char *path)
{
    int depth = 0;
    for (const char *at = path; *at; at++) {
        depth += (*at == '[') - (*at == ']');
    }
    return depth == 0 && !strpbrk(path, "\\\n\r\"|") &&
           !string_matches(path, "*${*|*$ENV{*|*$CACHE{*");
}

bool cmake_can_build(const char *path)
{
    return cmake_can_list(path) && !strchr(path, ';') && !strstr(path, "$<");
}
