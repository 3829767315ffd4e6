#include "config/toml.h"

#include <algorithm>
#include <string_view>

/* toml++ asserts on input such as "[[[a]]]", which it goes on to report as an error. */
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace
{

/* No setting lies deeper than this, and the bound keeps the conversion's recursion short. */
constexpr int deepest_value = 16;

bool comes_before(const TomlValue &left, const TomlValue &right)
{
    return left.location.line != right.location.line ? left.location.line < right.location.line
                                                     : strcmp(left.key, right.key) < 0;
}

struct Converter {
    Arena *arena;
    const char *path;

    const char *copy(std::string_view text) const
    {
        char *result = arena_substring(arena, text.data(), text.size());
        /* An escaped zero would silently cut the C string short. */
        std::replace(result, result + text.size(), '\0', '?');
        return result;
    }

    void convert_children(TomlValue &value, const toml::node &node, int depth) const
    {
        if (const toml::array *array = node.as_array()) {
            value.items = ARENA_NEW(arena, TomlValue, array->size());
            for (const toml::node &element : *array) {
                value.items[value.count++] = convert(value.key, element, depth + 1);
            }
        } else if (const toml::table *table = node.as_table()) {
            value.items = ARENA_NEW(arena, TomlValue, table->size());
            for (const auto &[key, member] : *table) {
                value.items[value.count++] = convert(copy(key.str()), member, depth + 1);
            }
            std::sort(value.items, value.items + value.count, comes_before);
        }
    }

    TomlValue convert(const char *key, const toml::node &node, int depth) const
    {
        TomlValue value{};
        value.type = TOML_OTHER;
        value.key = key;
        value.location = Location{path, node.source().begin.line, 0};
        if (node.is_string()) {
            value.type = TOML_STRING;
            value.string = copy(node.as_string()->get());
        } else if (node.is_integer()) {
            value.type = TOML_INTEGER;
            value.integer = node.as_integer()->get();
        } else if (node.is_boolean()) {
            value.type = TOML_BOOLEAN;
            value.integer = node.as_boolean()->get();
        } else if ((node.is_array() || node.is_table()) && depth < deepest_value) {
            value.type = node.is_array() ? TOML_ARRAY : TOML_TABLE;
            convert_children(value, node, depth);
        }
        return value;
    }
};

/* The length of the string or comment at the start of `text`. */
size_t quoted_length(std::string_view text)
{
    if (text[0] == '#') {
        return std::min(text.find('\n'), text.size());
    }
    bool is_long = text.size() > 2 && text[1] == text[0] && text[2] == text[0];
    std::string_view quotes = text.substr(0, is_long ? 3 : 1);
    size_t at = quotes.size();
    while (at < text.size() && text.substr(at, quotes.size()) != quotes &&
           (is_long || text[at] != '\n')) {
        at += text[at] == '\\' && text[0] == '"' ? 2 : 1;
    }
    /* A long string's own quotes may run into the closing ones. */
    return std::min(is_long ? text.find_first_not_of(text[0], at) : at + 1, text.size());
}

/* Refuses what toml++ does not survive. It recurses through dotted keys without a bound, and its
 * test for white space is undefined for many letters outside ASCII. */
bool is_safe_to_parse(std::string_view text, const char *path, Diagnostics *diagnostics)
{
    int dots = 0;
    for (size_t at = text.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; at < text.size();) {
        char character = text[at];
        dots = strchr("\n,=", character) ? 0 : dots + (character == '.');
        if (dots < deepest_value && !(character & 0x80)) {
            at += strchr("#\"'", character) ? quoted_length(text.substr(at)) : 1;
            continue;
        }
        auto line = static_cast<uint32_t>(1 + std::count(text.begin(), text.begin() + at, '\n'));
        if (character == '.') {
            diagnose_error(diagnostics, Location{path, line, 0},
                           "the dots of this key give it more than %d parts", deepest_value);
        } else {
            diagnose_error(diagnostics, Location{path, line, 0},
                           "not valid TOML: a character that is not ASCII stands outside quotes");
            diagnose_hint(diagnostics, "use straight \"quotes\" and plain spaces");
        }
        return false;
    }
    return true;
}

void report(const toml::parse_error &error, const char *path, Diagnostics *diagnostics)
{
    static const char for_paths[] = "write paths with / or in 'single quotes'";
    static const char for_values[] =
        "write text in \"quotes\", an address as 0x82001000, and true or false in lower case";
    /* The first whose words occur in the parser's message applies. */
    static const char *const hints[][2] = {
        {"escape sequence", for_paths},
        {"unicode scalar", for_paths},
        {"utf-8", "save the file as UTF-8"},
        {"after '\\r'", "save the file with the line ends of Windows or Unix"},
        {"redefine", "give each key once, and start each entry of a list with [[two brackets]]"},
        {"saw '/'", "a comment starts with #"},
        {"saw ';'", "a comment starts with #, and nothing ends a line"},
        {"parsing array", "put a comma between the entries, and ] after the last"},
        {"parsing inline table", "write { key = value, key = value } on one line"},
        {"string:", "close the quotes on the same line"},
        {"value type", for_values},
        {"integer", for_values},
        {"boolean", for_values},
        {"floating-point", for_values},
        {"", "a line is 'key = value', a [heading] or a # comment"},
    };
    diagnose_error(diagnostics, Location{path, error.source().begin.line, 0}, "not valid TOML: %s",
                   error.what());
    const auto *hint = hints;
    while (!strstr(error.what(), (*hint)[0])) {
        hint++;
    }
    diagnose_hint(diagnostics, "%s", (*hint)[1]);
}

} // namespace

const TomlValue *toml_parse(Arena *arena, const char *path, const char *text, size_t size,
                            Diagnostics *diagnostics)
{
    std::string_view document(text, size);
    if (!is_safe_to_parse(document, path, diagnostics)) {
        return nullptr;
    }
    try {
        TomlValue *root = ARENA_NEW(arena, TomlValue, 1);
        *root = Converter{arena, path}.convert("", toml::parse(document), 0);
        return root;
    } catch (const toml::parse_error &error) {
        report(error, path, diagnostics);
    } catch (const std::bad_alloc &) {
        diagnose_error(diagnostics, in_file(path), "there is not enough memory to read this file");
    }
    return nullptr;
}
