"""Names from a configuration, a map, the executable or the disk stay names wherever they go."""
import json
import os
import pathlib
import re
import shutil

from commands.test_init import cmake
from support import guest
from support.harness import BUILD, ROOT, TestCase, run, xenolith
from support.running import configure, run_guest
from support.snippets import framed

HOSTILE = 'a*/ "b"\\ ??/ $<0:c> ${d} @e@ #f; `g` </script> %s%n \x1b[2J\x9b \u00e9]\nint h;\\'
CALLS = f"""
    _start: {framed("li r3,1; bl first; bl second; hooked: addi r3,r3,1")}
    function first
        lfs f1,0(r1); stfs f1,-8(r1); addi r3,r3,10; b second
    end_function first
    function second
        addi r3,r3,20; blr
    end_function second
"""


class InSources(TestCase):
    def test_text_from_the_executable_and_a_map_stays_text(self) -> None:
        elf = guest.elf(self.folder, CALLS)
        run("powerpc-linux-gnu-objcopy", f"--redefine-sym=first={HOSTILE}",
            f"--rename-section=.text={HOSTILE}", elf.path)
        name = HOSTILE.replace("/", "_")
        elf.path.rename(self.folder / name)
        run_guest(self.folder / name, status=52, CFLAGS="-O0 -trigraphs")
        (self.folder / "game.map").write_text(
            f"{elf['second']:#x} {HOSTILE.replace(chr(10), '')}\n")
        shutil.copy(self.folder / name, elf.path)
        config = configure(elf.path, 'map_file_path = "game.map"\nlanguage = "c"')
        run_guest(config, status=52, CFLAGS="-O0 -trigraphs")
        for words in (("info", name), ("analyze", name), ("disasm", config), ("codegen", name),
                      ("explain", config, hex(elf["second"])), ("run", f"{name}.toml"), (name,),
                      ("info", name, name), ("disasm", name, "0")):
            result = run("sh", "-c", '"$@" 2>&1; true', "sh", BUILD / "xenolith", *words,
                         cwd=self.folder)
            self.assertNotRegex(result.stdout, "[\x1b\x9b]|\nint h", words[0])
        found = json.loads(xenolith("analyze", self.folder / name, "--json").stdout)
        self.assertIn(HOSTILE, [function["description"] for function in found["functions"]])

    def test_a_name_keeps_its_letters_and_loses_control_bytes_that_are_not_utf8(self) -> None:
        elf = guest.elf(self.folder, "_start: blr")
        contents = elf.path.read_bytes().replace(b".text\0", b"\x9b\x9b" + "ß!\0".encode())
        elf.path.write_bytes(contents)
        self.assertIn("  ??ß!\n", xenolith("info", elf.path).stdout)

    def test_libraries_and_exports_stay_text(self) -> None:
        odd = 'x*/"\\??/\n.dll'
        binding = f"outside={odd}:7"
        guest.xex(self.folder, f"_start: {framed('bl outside')}; .globl mine; mine: blr",
                  imports=[binding])
        elf = self.folder / "guest.elf"
        run("powerpc-linux-gnu-objcopy", f"--redefine-sym=mine={HOSTILE}", elf)
        program = guest.pack(elf, self.folder / "guest.xex", f"--import={binding}",
                             f"--export={HOSTILE}", "--export-names")
        self.assertIn("ordinal_7", run_guest(program, status=1, CFLAGS="-O0 -trigraphs").stderr)
        self.assertIn("</script>", xenolith("info", program).stdout)

    def test_a_configuration_cannot_drive_the_terminal(self) -> None:
        text = json.dumps(HOSTILE.replace("\n", ""))
        config = self.folder / "game.toml"
        config.write_text(f"file_path = {text}\n{json.dumps(HOSTILE)} = 1\nsdk_version = {text}")
        for command, status in (("config", 0), ("codegen", 1)):
            result = xenolith(command, config, status=status)
            self.assertNotRegex(result.stdout + result.stderr, "[\x1b\x9b]|\nint h")
        settings = json.loads(xenolith("config", config, "--json").stdout)
        self.assertEqual(settings["binaries"][0]["sdk_version"], json.loads(text))


class Identifiers(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, CALLS + f"unused: {framed('bl DbgPrint')}")

    def named(self, first: str, second: str = "Second", hook: str = "Hook") -> str:
        return (f"functions = [{{ address = {self.program['first']}, name = '{first}' }},\n"
                f"{{ address = {self.program['second']}, name = '{second}' }}]\n"
                f"[[midasm_hook]]\nname = '{hook}'\naddress = {self.program['hooked']}\n"
                "registers = ['r3']")

    def refused(self, settings: str, *options: str) -> str:
        return xenolith("codegen", configure(self.program.path, settings), "--force", *options,
                        status=1).stderr

    def test_the_names_of_variables_are_free(self) -> None:
        source = self.folder / "host.c"
        source.write_text('#include "ppc_recomp_shared.h"\n'
                          "void r3w(PPCRegister *value) { value->u64 += 100; }")
        config = configure(self.program.path, "sealed = true\n" + self.named("r3", "r1", "r3w"))
        run_guest(config, "--with", source, status=152, CFLAGS="-O0 -trigraphs")

    def test_the_names_of_the_c_library_are_free_in_cpp(self) -> None:
        xenolith("codegen", configure(self.program.path, self.named("memcpy", "f1", "memcpy")))
        run("c++", "-fsyntax-only", *self.folder.glob("generated/*.cpp"))

    def test_reserved_and_clashing_names_are_refused_by_line(self) -> None:
        for name in ("class _Bool main ctx NULL linux uint32_t FILE std PPCContext PPC_FUNC "
                     "XlVector xl_imports xenolith_stop direct_Second __imp__Second DbgPrint"
                     ).split():
            with self.subTest(name):
                self.assertRegex(self.refused(self.named(name)),
                                 f"guest.toml:4: error: .*{name}.*\n  hint: choose another")
        for settings, line in ((self.named("read"), 4), (self.named("sqrtf"), 4),
                               (self.named("First", hook="exit"), 6),
                               (self.named("First", hook="First"), 6)):
            self.assertIn(f"guest.toml:{line}: error", self.refused(settings, "--language=c"))

    def test_a_name_that_the_sdk_gives_the_entry_point_is_refused(self) -> None:
        self.assertIn("guest.toml:5: error: the name xstart clashes",
                      self.refused("runtime = 'rexglue'\n" + self.named("xstart")))

    def test_a_name_from_a_map_is_checked_too(self) -> None:
        (self.folder / "game.map").write_text(f"{self.program['first']:#x} main\n")
        self.assertIn('guest.toml:5: error: "main" is reserved',
                      self.refused("map_file_path = 'game.map'\nhookable = ['main']"))

    def test_no_function_can_take_the_place_of_one_that_the_runtime_calls(self) -> None:
        sources = [path for part in ("library", "standalone")
                   for path in (ROOT / "runtime" / part).rglob("*.c") if path.parent.name != "host"]
        objects = [BUILD / f"CMakeFiles/xenolith_runtime.dir/{path.relative_to(ROOT)}.o"
                   for path in sources]
        listed = run("nm", "--undefined-only", "--format=just-symbols", *objects).stdout
        names = sorted(set(re.findall(r"(?m)^(?!xl_|xenolith_|std...?$)[a-z]\w+$", listed)))
        self.assertIn("mmap", names)
        program = guest.xex(self.folder, f".rept {len(names)}; blr; .endr", name="many")
        entries = "".join(f"{guest.BASE + 0x10000 + 4 * index:X}"
                          f".name = '{name}'\n" for index, name in enumerate(names))
        config = configure(program.path, f"language = 'c'\n[functions]\n{entries}")
        refused = re.findall(r'"(\w+)" is reserved', xenolith("codegen", config, status=1).stderr)
        self.assertEqual(set(names) - set(refused), set(), "src/config/names.c must list these")


class InBuilds(TestCase):
    def test_a_project_builds_and_runs_among_odd_paths(self) -> None:
        root = self.folder / "mon jeu \u00e9\u65e5 (USA) [1]"
        assets = self.folder / 'd\u00e9j\u00e0 vu; $x $<0:y> @z@ #1 [2] & it\'s'
        assets.mkdir()
        program = guest.xex(assets, "li r3,7; blr", name="D\u00e9faut $1")
        library = guest.xex(self.folder, "blr", base=0x88000000, dll=True).path
        (assets / "again").mkdir()
        for name in ("\u00e9.dll", "\u00fc.dll", "again/\u00fc.dll", '1st "a;b".dll'):
            shutil.copy(library, assets / name)
        messages = xenolith("init", "--project-name=racer", "--language=c", "--scan-dll",
                            "--xex-path", program.path, "--project-root", root).stderr
        self.assertEqual(re.findall(r"(\w+/\w.dll): warning: left out", messages),
                         ["again/\u00fc.dll"])
        cmake(root)
        cmake(root, "--build")
        racer = root / "build/debug/racer"
        run(racer, status=7)
        self.assertIn(str(assets), run(racer, "--help").stdout)
        self.assertNotRegex(cmake(root, "--build").stdout, "Building|Configuring")
        guest.xex(assets, "li r3,8; blr", name=program.path.stem)
        cmake(root, "--build")
        run(racer, status=8)

    def test_the_game_folder_stays_text_in_the_build_file(self) -> None:
        assets = self.folder / '") message(FATAL_ERROR "${x}'
        assets.mkdir()
        xenolith("init", "--project-name=racer", "--language=c", "--xex-path",
                 guest.xex(assets, "blr").path, cwd=self.folder)
        run("cmake", "-B", "build", "-G", "Unix Makefiles", cwd=self.folder)
        run("make", "-C", "build", "cmake_check_build_system", cwd=self.folder)
        flags = next(self.folder.rglob("program.dir/flags.make")).read_text()
        self.assertIn(bytes(assets).hex(), re.sub(r"\\+x", "", flags))

    def test_a_name_that_toml_cannot_hold_creates_no_project(self) -> None:
        guest.xex(self.folder, "blr").path.rename(self.folder / os.fsdecode(b"caf\xe9.xex"))
        result = xenolith("init", "--project-name=racer", "--project-root=port", "--xex-path",
                          os.fsdecode(b"caf\xe9.xex"), cwd=self.folder, status=1)
        self.assertIn("UTF-8", result.stderr)
        self.assertFalse((self.folder / "port").exists())

    def generate_with_sources(self, *names: str) -> str:
        (self.folder / "src").mkdir()
        for name in names:
            (self.folder / "src" / name).write_text("")
        config = configure(guest.xex(self.folder, "blr").path, 'hook_sources = ["src"]')
        return xenolith("codegen", config).stderr

    def test_each_input_is_one_element_of_a_cmake_list_or_draws_a_warning(self) -> None:
        listed = ("a;b.c", "$ENV $<0:d> @e@ #f.c", "[g];h.c")
        unlisted = ("i[.c", "j\\;.c", "k\nl.c", 'm".c', "${n}.c", "o|.c", "$ENV{p}.c")
        self.assertEqual(self.generate_with_sources(*listed, *unlisted).count("cannot list"), 7)
        (self.folder / "list.cmake").write_text(
            "cmake_minimum_required(VERSION 3.20)\ninclude(generated/sources.cmake)\n"
            'foreach(path IN LISTS GENERATED_INPUTS)\nmessage("${path}")\nendforeach()')
        paths = run("cmake", "-P", "list.cmake", cwd=self.folder).stderr.splitlines()
        self.assertCountEqual([pathlib.Path(path).name for path in paths],
                              ["guest.toml", "guest.xex", *listed])

    def test_a_folder_that_cmake_cannot_build_in_is_refused(self) -> None:
        guest.xex(self.folder, "blr")
        guest.xex(self.folder, "blr", name="plugin", base=0x88000000, dll=True)
        entry = "[project]\nname = 'game'\n[entrypoint]\nfile_path = 'guest.xex'\n"
        module = "[[modules]]\nfile_path = 'plugin.xex'\nguest_path = 'plugin'\n"
        for text in (entry, entry + module):
            for name in ("a;b", "$<0:a>", "a["):
                (self.folder / "game.toml").write_text(
                    f"{text}out_directory_path = 'generated/{name}'")
                self.assertIn(f"{name}: error: CMake cannot build",
                              xenolith("codegen", cwd=self.folder, status=1).stderr)

    def test_make_and_ninja_follow_each_input_and_run_none(self) -> None:
        names = ("a;touch ran #.c", "b\n\ttouch ran.c", "$(shell touch ran).c", "c=d|e%.c",
                 "f:\\.c")
        self.generate_with_sources(*names)
        (self.folder / "Makefile").write_text(
            "include generated/codegen.d\ngenerated/codegen.stamp:\n\t@echo again\n")
        (self.folder / "build.ninja").write_text(
            "rule codegen\n command = echo again\n depfile = generated/codegen.d\n"
            "build generated/codegen.stamp: codegen\n generator = 1\n")
        self.assertNotIn("again", run("make", cwd=self.folder).stdout)
        for name in names:
            os.utime(self.folder / "src" / name, (2**32, 2**32))
            for tool in (["make"], ["ninja", "-n"]):
                self.assertIn("again", run(*tool, cwd=self.folder).stdout)
            os.utime(self.folder / "src" / name, (1, 1))
        self.assertEqual(list(self.folder.glob("ran*")), [])
