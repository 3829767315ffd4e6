/* Makes a program that runs instruction tests on generated code. */
#pragma once
#include "analysis/program.h"
#include "instruction_tests/test_source.h"

/* Files whose code lies one after another in an image, each test a function. */
typedef struct {
    Image image;
    TestFileArray files;
    Uint32Array addresses; /* Of each file's code */
} TestProgram;

typedef ARRAY(TestProgram) TestProgramArray;

/* Code that holds its own address must stay where it was linked, so only one such file fits in a
 * program, and each further one starts another. False, with an error, if there is too much code. */
bool test_programs_arrange(Arena *arena, const TestSources *sources, const TestFileArray *files,
                           TestProgramArray *programs, Diagnostics *diagnostics);

/* Makes each diagnostic with an address name the file there and the address as linked. */
void test_program_locate(const TestProgram *program, Diagnostics *diagnostics);

/* The first program goes to the folder itself, and the others to more.1, more.2 and so on in it. */
const char *test_program_folder(Arena *arena, const char *folder, uint32_t number);

/* Writes the program's output folder, with the tests, a main function and a CMakeLists.txt that
 * also builds `further_count` other programs. */
bool test_program_write(const TestProgram *tests, const Program *program, uint32_t further_count,
                        Diagnostics *diagnostics);

/* Removes what an earlier run wrote beyond the first `count` programs. */
void test_programs_remove_surplus(const char *folder, uint32_t count, Diagnostics *diagnostics);
