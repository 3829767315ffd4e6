/* What the files of the stand-in's library share. */
#pragma once
#include <filesystem>
#include <map>
#include <string>

#include <rex/image_info.h>
#include <rex/logging.h>
#include <rex/runtime.h>

namespace stand_in
{
/* Of the SDK that the port was built with */
inline int minor_version;
/* From --NAME=VALUE */
inline std::map<std::string, std::string> options;
inline std::filesystem::path game_folder;

uint8_t *guest_memory();
uint32_t load_word(uint32_t address);
void store_word(uint32_t address, uint32_t value);
/* 4 KiB of zeros, for good */
uint32_t allocate_page();

struct LoadedImage {
    uint32_t base, size, entry, export_table;
};

/* Puts an executable of the game folder in memory. Its size is 0 on failure. */
LoadedImage load_image(const std::string &guest_path);
/* Runs a function on the guest's first thread. */
void run_thread(uint32_t entry);
constexpr uint32_t CALLBACK_LINK = 0xBCBCBCBC;
/* On this thread's own context, below its stack pointer. Returns r3. */
uint32_t call_guest(uint32_t address, uint32_t first, uint32_t second);
} // namespace stand_in
