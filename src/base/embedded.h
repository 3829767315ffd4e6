/* The files of runtime/, compiled into the tool by cmake/embed.cmake. */
#pragma once
#include <string.h>

typedef struct {
    const char *path; /* Relative to runtime/, such as "include/ppc_context.h". */
    const char *contents;
    size_t size;
} EmbeddedFile;

/* Sorted by path; ends at an entry whose path is null. */
extern const EmbeddedFile embedded_files[];
/* The same for src/report/page/. */
extern const EmbeddedFile embedded_page_files[];
/* The same for src/init/templates/. */
extern const EmbeddedFile embedded_templates[];

/* The file must be among them. */
static inline const EmbeddedFile *embedded_find(const EmbeddedFile *files, const char *path)
{
    while (strcmp(files->path, path) != 0) {
        files++;
    }
    return files;
}
