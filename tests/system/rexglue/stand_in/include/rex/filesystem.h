#pragma once
#include <filesystem>

namespace rex::filesystem
{
std::filesystem::path GetExecutableFolder();
}
