#include "config/toml.h"

#include <algorithm>
#include <string_view>
#include <toml++/toml.h>

namespace
{

/* No setting lies deeper than this, and the bound keeps the conversion's recursion short. */
constexpr int deepest_value = 16;
constexpr uint32_t most_dots = 1000;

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

/* toml++ bounds the nesting of values but not of dotted keys, and recurses through both. Returns
 * the first line that has too many dots, or 0. */
uint32_t find_overlong_key(std::string_view text)
{
    uint32_t line = 1, dots = 0;
    for (char character : text) {
        line += character == '\n';
        dots = character == '\n' || character == ',' ? 0 : dots + (character == '.');
        if (dots > most_dots) {
            return line;
        }
    }
    return 0;
}

} // namespace

const TomlValue *toml_parse(Arena *arena, const char *path, const char *text, size_t size,
                            Diagnostics *diagnostics)
{
    if (uint32_t line = find_overlong_key(std::string_view(text, size))) {
        diagnose_error(diagnostics, Location{path, line, 0}, "more than %u dots in a line",
                       most_dots);
        return nullptr;
    }
    try {
        TomlValue *root = ARENA_NEW(arena, TomlValue, 1);
        *root = Converter{arena, path}.convert("", toml::parse(std::string_view(text, size)), 0);
        return root;
    } catch (const toml::parse_error &error) {
        diagnose_error(diagnostics, Location{path, error.source().begin.line, 0},
                       "not valid TOML: %s", error.what());
        if (error.description().find("escape sequence") != std::string_view::npos) {
            diagnose_hint(diagnostics, "write paths with / or in 'single quotes'");
        } else if (error.description().find("utf-8") != std::string_view::npos) {
            diagnose_hint(diagnostics, "save the file as UTF-8");
        }
        return nullptr;
    }
}
