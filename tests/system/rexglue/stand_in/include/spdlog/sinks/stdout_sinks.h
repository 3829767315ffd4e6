/* The SDK logs through spdlog, and lets a port add places where messages go. */
#pragma once
#include <memory>

namespace spdlog
{
enum class level { info, warn, err };

namespace sinks
{
struct stderr_sink_mt {
    level lowest = level::info;

    void set_level(level wanted)
    {
        lowest = wanted;
    }
};
} // namespace sinks
} // namespace spdlog

namespace rex
{
void AddSink(std::shared_ptr<spdlog::sinks::stderr_sink_mt> sink);
}
