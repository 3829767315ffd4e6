#include "report/json.h"

#include <assert.h>

json_t *report_json_text(const char *string)
{
    json_t *value = string ? json_string(string) : json_null();
    if (value) {
        return value;
    }
    Text ascii = {0};
    for (const char *at = string; at && *at; at++) {
        text_append_char(&ascii, *at & 0x80 ? '?' : *at);
    }
    value = json_string(text_string(&ascii));
    text_free(&ascii);
    return value;
}

json_t *report_json_numbers(const Uint32Array *numbers)
{
    json_t *array = json_array();
    ARRAY_FOR_EACH(number, numbers) {
        json_array_append_new(array, json_integer(*number));
    }
    return array;
}

json_t *report_json_address(uint32_t address)
{
    return address ? json_integer(address) : json_null();
}

static int append_piece(const char *piece, size_t size, void *text)
{
    text_append_bytes(text, piece, size);
    return 0;
}

void report_json_append(Text *text, json_t *value, size_t flags)
{
    assert(value);
    json_dump_callback(value, append_piece, text, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
}

static json_t *problem_json(const Diagnostic *problem)
{
    Location location = problem->location;
    return json_pack("{so so so so so*}", "address", report_json_address(location.address),
                     "message", report_json_text(problem->message), "hint",
                     report_json_text(problem->hint), "file", report_json_text(location.file),
                     "line", location.line ? json_integer(location.line) : NULL);
}

json_t *report_json_problems(const Diagnostics *problems, Severity severity)
{
    json_t *array = json_array();
    ARRAY_FOR_EACH(problem, &problems->list) {
        if (problem->severity == severity) {
            json_array_append_new(array, problem_json(problem));
        }
    }
    return array;
}
