/* What code generation reads from a configuration, and `config --json` does not show. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/file.h"
#include "config/config.h"

typedef struct {
    Arena arena;
    Diagnostics diagnostics;
    char folder[32];
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = test_calloc(1, sizeof(Fixture));
    snprintf(fixture->folder, sizeof fixture->folder, "/tmp/xenolith-XXXXXX");
    return mkdtemp(fixture->folder) == NULL;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    remove(path_join(&fixture->arena, fixture->folder, "game.toml"));
    remove(path_join(&fixture->arena, fixture->folder, "hooks.cpp"));
    int status = remove(fixture->folder);
    arena_free(&fixture->arena);
    diagnostics_free(&fixture->diagnostics);
    test_free(fixture);
    return status;
}

static const char *save(Fixture *fixture, const char *name, const char *text)
{
    const char *path = path_join(&fixture->arena, fixture->folder, name);
    assert_true(file_write(path, text, strlen(text), &fixture->diagnostics));
    return path;
}

static const Config *load(Fixture *fixture, const char *keys, const char *source)
{
    save(fixture, "hooks.cpp", source);
    const char *text = arena_format(
        &fixture->arena, "[main]\nfile_path = 'a.xex'\nhook_sources = ['hooks.cpp']\n%s", keys);
    ConfigProject project;
    assert_true(config_load_project(&fixture->arena, save(fixture, "game.toml", text), &project,
                                    &fixture->diagnostics));
    return project.binaries.items;
}

static void words_and_configured_names_are_mentions(void **state)
{
    const Config *config = load(*state, "hookable = ['Listed']\nfunctions.10.name = 'Named'",
                                "Listed();\nHOOK(__imp__Update) // Commented");
    assert_true(config_find_mention(config, "Listed")->must_exist);
    assert_non_null(config_find_mention(config, "Named"));
    assert_false(config_find_mention(config, "Update")->must_exist);
    assert_int_equal(config_find_mention(config, "Update")->location.line, 2);
    assert_null(config_find_mention(config, "Commented"));
}

static void local_flags_spare_the_argument_registers(void **state)
{
    const Config *config =
        load(*state, "non_argument_as_local = true\nnon_volatile_as_local = true", "");
    RegisterSet kept = registers_range(PPC_R(1), PPC_R(10));
    registers_add(&kept, PPC_R(13));
    registers_grow(&kept, registers_range(PPC_F(1), PPC_F(13)));
    registers_grow(&kept, registers_range(PPC_CR0, PPC_V(13)));
    RegisterSet all = registers_range(PPC_R0, PPC_V(127));
    assert_true(registers_equal(config->local_registers, registers_without(all, kept)));
}

static void declared_hooks_know_how_each_register_is_passed(void **state)
{
    const Config *config =
        load(*state, "",
             "REX_MIDASM_HOOK(H, (std::uint64_t a, const A *b, MappedU32 c, f64 d, PPCVRegister e,"
             "                    PPCCRRegister &f)) {}\n"
             "REX_MIDASM_AT(H, 4, before, r3, r4, r5, f1, v2, cr6);");
    const HookPassing expected[] = {HOOK_AS_U64, HOOK_AS_POINTER, HOOK_AS_MAPPED_POINTER,
                                    HOOK_AS_F64, HOOK_AS_VECTOR,  HOOK_BY_REFERENCE};
    const ConfigHook *hook = config->hooks.items;
    assert_int_equal(hook->arguments.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(hook->arguments.items[i].passing, expected[i]);
    }
    assert_true(registers_equal(ARRAY_LAST(&hook->arguments).registers,
                                registers_range(PPC_CR(6, PPC_LT), PPC_CR(6, PPC_UN))));
}

static void settings_that_are_not_generated_are_refused_by_name(void **state)
{
    static const char *const cases[][2] = {
        {"runtime = 'rexglue'\nsdk_version = '0.7'", "ReXGlue"},
    };
    Fixture *fixture = *state;
    Diagnostics *diagnostics = &fixture->diagnostics;
    assert_true(config_check_supported(load(fixture, "sealed = true", ""), diagnostics));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(config_check_supported(load(fixture, cases[i][0], ""), diagnostics));
        assert_non_null(strstr(ARRAY_LAST(&diagnostics->list).message, cases[i][1]));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(words_and_configured_names_are_mentions),
        TEST(local_flags_spare_the_argument_registers),
        TEST(declared_hooks_know_how_each_register_is_passed),
        TEST(settings_that_are_not_generated_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
