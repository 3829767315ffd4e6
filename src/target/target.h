/* The binaries of a run, and what differs between the runtimes that their code can be for. */
#pragma once
#include "analysis/program.h"
#include "output/output.h"

typedef struct {
    const Config *config;
    const Image *image;
    const Program *program; /* Null if this run leaves the binary's folder alone */
    Bytes patched;          /* The executable after its title update */
    uint64_t fingerprint;
    uint64_t
        code_fingerprint; /* Of the inputs but the hook sources; 0 if there are none of those */
    uint32_t moved_table; /* The address of its function table; 0 if that follows the image */
} Binary;

/* The entry point, then the modules. */
typedef ARRAY(Binary) Title;

typedef struct {
    /* Returns the program with the names that its functions get in generated code. */
    const Program *(*name_functions)(Arena *arena, const Title *title, const Binary *binary);
    const char *(*function_file_name)(Arena *arena, const Config *config, uint32_t number);
    /* Adds every file but those of guest functions and those of build_files.h. */
    void (*write_interface)(Output *output, const Title *title, const Binary *binary);
} Target;

/* XenonRecomp's interface, for our runtime or a port's own. */
extern const Target xenolith_target;
/* The ReXGlue SDK's. */
extern const Target rexglue_target;
