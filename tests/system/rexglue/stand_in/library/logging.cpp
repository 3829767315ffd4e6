/* As with the SDK, --log_file says where messages go. */
#include <cstdio>
#include <cstring>

#include <rex/logging.h>

#include "stand_in.h"

void stand_in::log(const char *format, std::initializer_list<LogValue> values)
{
    static FILE *file =
        options.contains("log_file") ? std::fopen(options["log_file"].c_str(), "a") : stderr;
    for (const LogValue &value : values) {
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
