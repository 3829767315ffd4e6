/* As with the SDK, --log_file says where messages go. */
#include <cstdio>
#include <cstring>

#include <rex/logging.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "stand_in.h"

namespace
{
std::shared_ptr<spdlog::sinks::stderr_sink_mt> terminal;

void print(FILE *file, const char *format, std::initializer_list<stand_in::LogValue> values)
{
    for (const stand_in::LogValue &value : values) {
        const char *open = std::strchr(format, '{'), *close = std::strchr(open, '}');
        std::fwrite(format, 1, open - format, file);
        if (value.text) {
            std::fputs(value.text, file);
        } else if (close[-1] == 'X') {
            std::fprintf(file, "%0*lX", std::atoi(open + 2), value.number);
        } else {
            std::fprintf(file, "%ld", value.number);
        }
        format = close + 1;
    }
    std::fprintf(file, "%s\n", format);
    std::fflush(file);
}

/* Like the SDK, it makes the file's folder. */
FILE *open_log(const std::filesystem::path &path)
{
    create_directories(absolute(path).parent_path());
    return std::fopen(path.c_str(), "a");
}
} // namespace

void stand_in::log(const char *format, std::initializer_list<LogValue> values, bool is_error)
{
    static FILE *file = options.contains("log_file") ? open_log(options["log_file"]) : stderr;
    print(file, format, values);
    if (terminal && file != stderr && (is_error || terminal->lowest < spdlog::level::err)) {
        print(stderr, format, values);
    }
}

void rex::AddSink(std::shared_ptr<spdlog::sinks::stderr_sink_mt> sink)
{
    terminal = sink;
}
