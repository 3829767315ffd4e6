#include "instruction_tests/test_program.h"

#include "base/embedded.h"
#include "base/file.h"
#include "codegen/project.h"
#include "output/ownership.h"
#include "ppc/instruction.h"

/* With the function table behind it, an image of this size takes three times as much. */
enum { LARGEST_CODE = 64 << 20, IMAGE_ALIGNMENT = 0x10000 };

/* Whether the file has a word, a `lis` or a test value that could be an address in it. */
static bool knows_its_address(const TestFile *file, uint32_t base)
{
    size_t size = file->code.size;
    for (size_t offset = 0; offset + 4 <= size; offset += 4) {
        PpcInstruction instruction = ppc_decode(load_big32(file->code.data + offset));
        bool is_lis = instruction.opcode == PPC_ADDIS && instruction.a == 0;
        uint32_t upper_half = instruction.word << 16;
        if (instruction.word - base <= size ||
            (is_lis && upper_half - (base & 0xFFFF0000) <= size + 0x8000 + base % 0x10000)) {
            return true;
        }
    }
    ARRAY_FOR_EACH(test, &file->tests) {
        ARRAY_FOR_EACH(directive, &test->directives) {
            bool is_data = directive->upper || directive->by_value;
            if (!is_data && (uint32_t)directive->lower - base <= size) {
                return true;
            }
        }
    }
    return false;
}

static bool build_image(Arena *arena, const TestSources *sources, TestProgram *program,
                        Diagnostics *diagnostics)
{
    uint64_t size = 0;
    ARRAY_FOR_EACH(file, &program->files) {
        ARRAY_PUSH(arena, &program->addresses, sources->base + (uint32_t)size);
        size += (file->code.size + 31) / 16 * 16; /* Zeros keep the files apart */
    }
    uint64_t image_size = (size + IMAGE_ALIGNMENT - 1) / IMAGE_ALIGNMENT * IMAGE_ALIGNMENT;
    if (size > LARGEST_CODE || sources->base + 3 * image_size > UINT32_MAX) {
        diagnose_error(diagnostics, in_file(sources->binary_folder),
                       "the tests have more than %d MiB of code, or than fits above 0x%08X",
                       LARGEST_CODE >> 20, sources->base);
        return false;
    }
    uint8_t *memory = ARENA_NEW(arena, uint8_t, image_size);
    Image *image = &program->image;
    *image = (Image){.path = sources->binary_folder,
                     .format = IMAGE_ELF,
                     .base = sources->base,
                     .size = (uint32_t)image_size,
                     .memory = memory};
    ARRAY_PUSH(arena, &image->sections,
               (ImageSection){image->base, (uint32_t)size, ".text", true, false});
    for (uint32_t index = 0; index < program->files.count; index++) {
        const TestFile *file = &program->files.items[index];
        uint32_t address = program->addresses.items[index];
        memcpy(memory + (address - image->base), file->code.data, file->code.size);
        ARRAY_FOR_EACH(test, &file->tests) {
            ARRAY_PUSH(arena, &image->symbols,
                       (ImageSymbol){address + test->offset, 0, test->name, true});
        }
    }
    ARRAY_SORT(&image->symbols, array_compare_keys);
    return true;
}

bool test_programs_arrange(Arena *arena, const TestSources *sources, const TestFileArray *files,
                           TestProgramArray *programs, Diagnostics *diagnostics)
{
    TestFileArray movable = {0};
    ARRAY_FOR_EACH(file, files) {
        if (knows_its_address(file, sources->base)) {
            ARRAY_PUSH(arena, programs, (TestProgram){0});
            ARRAY_PUSH(arena, &ARRAY_LAST(programs).files, *file);
        } else {
            ARRAY_PUSH(arena, &movable, *file);
        }
    }
    if (!programs->count) {
        ARRAY_PUSH(arena, programs, (TestProgram){0});
    }
    ARRAY_FOR_EACH(file, &movable) {
        ARRAY_PUSH(arena, &programs->items[0].files, *file);
    }
    ARRAY_FOR_EACH(program, programs) {
        if (!build_image(arena, sources, program, diagnostics)) {
            return false;
        }
    }
    return true;
}

void test_program_locate(const TestProgram *program, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(diagnostic, &diagnostics->list) {
        uint32_t address = diagnostic->location.address;
        uint32_t after = ARRAY_LOWER_BOUND(&program->addresses, address + 1);
        if (after > 0) {
            uint32_t moved_by = program->addresses.items[after - 1] - program->image.base;
            diagnostic->location =
                at_address(program->files.items[after - 1].path, address - moved_by);
            diagnostic->hint = NULL; /* It would be about a configuration */
        }
    }
}

static void append_directive(Text *text, const TestDirective *directive)
{
    text_format(text, "    {%u, %s, %s, ", directive->line, directive->is_output ? "true" : "false",
                directive->by_value ? "true" : "false");
    if (directive->register_name) {
        text_append_c_string(text, directive->register_name);
    } else {
        text_append(text, "NULL");
    }
    text_append(text, ", {0x");
    text_append_hex(text, directive->register_name ? directive->upper : directive->memory.size, 1);
    text_append(text, ", 0x");
    text_append_hex(text, directive->lower, 1);
    text_append(text, "}, \"");
    for (size_t index = 0; index < directive->memory.size; index++) {
        text_append(text, "\\x");
        text_append_hex(text, directive->memory.data[index], 2);
    }
    text_append(text, "\"},\n");
}

static void append_tests(Text *text, const TestProgram *program)
{
    Text directives = {0};
    uint32_t directive_count = 0;
    text_append(text, "static const XlTest tests[] = {\n");
    for (uint32_t index = 0; index < program->files.count; index++) {
        const TestFile *file = &program->files.items[index];
        ARRAY_FOR_EACH(test, &file->tests) {
            text_append(text, "    {");
            text_append_c_string(text, path_name(file->path));
            text_format(text, ", \"%s\", 0x%08X, %u, %u},\n", test->name,
                        program->addresses.items[index] + test->offset, directive_count,
                        test->directives.count);
            directive_count += test->directives.count;
            ARRAY_FOR_EACH(directive, &test->directives) {
                append_directive(&directives, directive);
            }
        }
    }
    append_directive(&directives, &(TestDirective){0}); /* An array may not be empty */
    text_format(text, "};\n\nstatic const XlDirective directives[] = {\n%s};\n\n",
                text_string(&directives));
    text_free(&directives);
}

static void append_main(Text *text, const TestProgram *program)
{
    text_append(text, "#include \"testing/runner.h\"\n\n");
    append_tests(text, program);
    text_append(text, "static const uint32_t code[] = {");
    const ImageSection *code = program->image.sections.items;
    for (uint32_t offset = 0; offset < code->size; offset += 4) {
        text_append(text, offset % 32 ? " 0x" : "\n    0x");
        text_append_hex(text, image_word(&program->image, code->address + offset), 8);
        text_append_char(text, ',');
    }
    text_append(text,
                "\n};\n\nint main(int, char **arguments)\n{\n"
                "    const XlSuite suite = {tests, sizeof tests / sizeof *tests, directives,\n"
                "                           code, sizeof code / sizeof *code};\n"
                "    return xl_run_suite(&suite, arguments + 1);\n}\n");
}

static void append_build_file(Text *text, uint32_t further_count)
{
    text_append(text, "cmake_minimum_required(VERSION 3.20)\n"
                      "project(ppc_tests CXX)\n"
                      "set(CMAKE_CXX_STANDARD 17)\n"
                      "enable_testing()\n\n"
                      "function(add_test_program name folder)\n"
                      "  include(${folder}/sources.cmake)\n"
                      "  add_executable(${name} ${GENERATED_SOURCES})\n"
                      "  target_include_directories(${name} PRIVATE ${folder})\n"
                      "  add_test(NAME ${name} COMMAND ${name})\n"
                      "endfunction()\n\n"
                      "add_test_program(ppc_tests .)\n");
    for (uint32_t number = 1; number <= further_count; number++) {
        text_format(text, "add_test_program(ppc_tests.%u more.%u)\n", number, number);
    }
}

const char *test_program_folder(Arena *arena, const char *folder, uint32_t number)
{
    return number ? path_join(arena, folder, arena_format(arena, "more.%u", number)) : folder;
}

static void add_runner(Output *output, const TestProgram *tests, uint32_t further_count)
{
    Text text = output_text();
    append_main(&text, tests);
    output_add(output, "ppc_tests.cpp", &text);
    /* XenonRecomp's XenonTests has a build file of its own, which compiles every source there. */
    const char *build_file = path_join(&output->arena, output->folder, "CMakeLists.txt");
    if (!is_users_file(&output->arena, build_file)) {
        text = output_script();
        append_build_file(&text, further_count);
        output_add(output, "CMakeLists.txt", &text);
    } else if (further_count) {
        diagnose_warning(&output->diagnostics, in_file(build_file),
                         "this file is yours and stays as it is; add the programs in more.N to it");
    }
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (string_starts_with(file->path, "testing/")) {
            text = output_text();
            text_append_bytes(&text, file->contents, file->size);
            output_add(output, file->path, &text);
        }
    }
}

bool test_program_write(const TestProgram *tests, const Program *program, uint32_t further_count,
                        Diagnostics *diagnostics)
{
    Binary binary = {.config = program->config, .image = program->image, .program = program};
    Output output;
    output_open(&output, program->config, 0);
    add_runner(&output, tests, further_count);
    project_write_binary(&output, &(Title){&binary, 1, 1}, &binary, &(GenerateOptions){0});
    output_close(&output, output_is_sound(&output), &(OutputCounts){0}, diagnostics);
    return diagnostics_error_count(diagnostics) == 0;
}

/* From the last, so that the next run finds what a killed one leaves. */
void test_programs_remove_surplus(const char *folder, uint32_t count, Diagnostics *diagnostics)
{
    Arena arena = {0};
    uint32_t end = count;
    while (path_is_folder(test_program_folder(&arena, folder, end)) &&
           !system_is_link(test_program_folder(&arena, folder, end))) {
        end++;
    }
    while (end-- > count) {
        output_remove(&(Config){.output_folder = test_program_folder(&arena, folder, end)},
                      diagnostics);
    }
    arena_free(&arena);
}
