/* How the host spells a name. Each folder is listed once, and again only when another program has
 * changed it, so that finding a name takes no longer in a large folder. */
#pragma once
#include "../host/host_files.h"

/* As xl_host_list, but only for the names that equal `name` apart from letter case. */
void xl_list_spellings(const char *folder, const char *name,
                       void (*visit)(const char *name, void *context), void *context);

/* The runtime itself has just created, removed or renamed the entry at that path. */
void xl_entry_changed(const char *path);
