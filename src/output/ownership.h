/* Tells generated files from the user's, by their contents. */
#pragma once
#include "base/bytes.h"
#include "base/memory.h"

/* Whether xenolith, XenonRecomp or ReXGlue wrote it: a port that switches has their files in its
 * output folder. A zero byte must follow the contents. */
bool is_generated(const char *name, Bytes contents);
/* Whether something is there that is not a generated file. */
bool is_users_file(Arena *arena, const char *path);

/* Whether a file of this name holds guest functions or their table, and so would break the link if
 * it were left behind. */
bool is_code_file_name(const char *name);
