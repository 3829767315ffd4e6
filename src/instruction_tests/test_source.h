/* Instruction tests in Xenia's format: assembly with `#_` directives, its code and its symbols. */
#pragma once
#include "base/bytes.h"
#include "base/diagnostics.h"

/* One REGISTER_IN, REGISTER_OUT, MEMORY_IN or MEMORY_OUT. */
typedef struct {
    uint32_t line;
    bool is_output;
    bool by_value;             /* A float written in decimal, so 0.0 also stands for -0.0 */
    const char *register_name; /* Null for memory */
    uint64_t upper, lower;     /* A register's value; for memory `lower` is the address */
    Bytes memory;
} TestDirective;

typedef struct {
    const char *name;
    uint32_t line;
    uint32_t offset; /* In the file's code */
    ARRAY(TestDirective) directives;
} InstructionTest;

typedef struct {
    const char *path; /* Of the assembly source */
    const char *stem;
    Bytes code;
    ARRAY(InstructionTest) tests;
} TestFile;

typedef ARRAY(TestFile) TestFileArray;

typedef struct {
    const char *source_folder; /* Holds NAME.s */
    const char *binary_folder; /* Holds NAME.bin and NAME.map */
    bool has_objects;          /* It holds NAME.o instead */
    uint32_t base;             /* Where every NAME.bin was linked */
} TestSources;

/* Every file that has a test, sorted by name. False if there was an error. */
bool test_files_load(Arena *arena, const TestSources *sources, TestFileArray *files,
                     Diagnostics *diagnostics);
