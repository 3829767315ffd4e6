#pragma once
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>

namespace stand_in
{
/* Text or a whole number */
struct LogValue {
    const char *text = nullptr;
    uint64_t number = 0;

    LogValue(const char *value) : text(value)
    {
    }
    LogValue(const std::string &value) : text(value.c_str())
    {
    }
    LogValue(std::integral auto value) : number(value)
    {
    }
};

/* Knows {} and the likes of {:08X}. */
void log(const char *format, std::initializer_list<LogValue> values, bool is_error = false);
} // namespace stand_in

#define REXLOG_INFO(format, ...) stand_in::log(format, {__VA_ARGS__})
#define REXLOG_WARN REXLOG_INFO
#define REXLOG_ERROR(format, ...) stand_in::log(format, {__VA_ARGS__}, true)
#define REXCPU_DEBUG REXLOG_INFO
#define REXCPU_WARN REXLOG_INFO
#define REX_FATAL(...) (REXLOG_ERROR("[FATAL] " __VA_ARGS__), std::abort())
