/* Makes a program that runs instruction tests on generated code. */
#pragma once
#include "image/image.h"
#include "project/test_source.h"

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

/* Adds the tests, a main function and a CMakeLists.txt to the program's generated folder.
 * `further_count` other programs are in its folders more.1, more.2 and so on. */
bool test_program_write(const TestProgram *program, const char *folder, uint32_t further_count,
                        Diagnostics *diagnostics);
