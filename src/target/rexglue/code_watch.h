/* Stops a guest that changes its code on the ReXGlue SDK. xenolith/rexglue_code_watch.h says how.
 */
#pragma once
#include "target/target.h"

/* Has guest code call the SDK's kernel through a check, if any code of the title may be writable.
 */
void rexglue_watch_imports(Arena *arena, const Title *title, Program *program);
/* For the port: the SDK's symbols behind those checks. */
void rexglue_append_watched_declarations(Text *text, const Program *program);
/* For the support file, after the files of runtime/support. */
void rexglue_append_code_watch(Text *text, const Program *program);
