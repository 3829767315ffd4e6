"""`xenolith run`, its cache, and the standalone folder that `codegen FILE` writes."""
import os
import sys
import unittest

from support import guest
from support.harness import BUILD, CORPUS, ROOT, SHARED, TestCase, needs_corpus, run, xenolith
from support.running import configure, only_native, run_guest

GREETER = """
    _start: lis r3, text@ha; addi r3, r3, text@l; li r4, 6
            twi 31, r0, 20
            li r3, {status}
            blr
    .section .rodata
    text:   .ascii "hello\\nunseen"
"""
CALLER = """
    _start: mflr r12; stw r12, -8(r1); stwu r1, -96(r1)
            li r3, 4
            bl XamInputGetState
            addi r1, r1, 96; lwz r12, -8(r1); mtlr r12; blr
"""


class Running(TestCase):
    def test_output_and_status_are_the_guests(self) -> None:
        folder = self.folder / 'a "name" with $(specials); [x]'
        folder.mkdir()
        for build in (guest.xex, guest.elf):
            program = build(folder, GREETER.format(status=7))
            result = run_guest(program.path, status=7)
            self.assertEqual((result.stdout, result.stderr), ("hello\n", ""))

    def test_a_status_that_the_host_cannot_hold_is_still_a_failure(self) -> None:
        run_guest(guest.xex(self.folder, GREETER.format(status=256)).path, status=1)

    @only_native
    def test_only_what_changed_is_built(self) -> None:
        log = self.folder / "log"
        compiler = self.folder / "compiler"
        compiler.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec cc "$@"\n')
        compiler.chmod(0o755)

        def compiled_for(status: int) -> str:
            log.write_text("")
            run_guest(guest.xex(self.folder, GREETER.format(status=status)).path, status=status,
                      CC=str(compiler), CFLAGS="-O0", XDG_CACHE_HOME=str(self.folder / "cache"))
            return log.read_text()

        self.assertIn("runtime/library", compiled_for(2))
        self.assertEqual(compiled_for(2), "")
        changed = compiled_for(3)
        self.assertIn("ppc_recomp", changed)
        self.assertNotIn("runtime/library", changed)

    def test_host_code_replaces_an_import(self) -> None:
        program = guest.xex(self.folder, CALLER)
        self.assertIn("XamInputGetState", run_guest(program.path, status=1).stderr)
        source = self.folder / "input.cpp"
        source.write_text('#include "ppc_recomp_shared.h"\n'
                          "PPC_FUNC(__imp__XamInputGetState) { ctx.r3.u64 += 5; }\n")
        run_guest(program.path, "--with", source, status=9)
        source.write_text("not C++\n")
        self.assertIn("input.cpp", run_guest(program.path, "--with", source, status=1).stderr)

    def test_host_code_in_either_language_replaces_functions_and_imports(self) -> None:
        program = guest.xex(self.folder, CALLER.replace("li r3, 4", "bl four") + """
            function four
                li r3, 4; blr
            end_function four
        """)
        first, second = self.folder / "input.c", self.folder / "four.cpp"
        first.write_text('#include "ppc_recomp_shared.h"\n'
                         "PPC_FUNC(__imp__XamInputGetState) { ctx->r3.u64 += 5; }\n")
        second.write_text('#include "xenolith/host.h"\n'
                          f"PPC_FUNC(sub_{program['four']:08X}) {{ ctx.r3.u64 = 20; }}\n")
        run_guest(configure(program.path, ""), "--with", first, status=9)
        run_guest(program.path, "--with", first, "--with", second, status=25)
        second.write_text("PPC_FUNC(sub_00000004) {}\n")
        self.assertIn("no function", run_guest(program.path, "--with", second, status=1).stderr)

    def test_c_cannot_include_the_functions_of_generated_cpp(self) -> None:
        xenolith("codegen", guest.xex(self.folder, CALLER).path, "-o", self.folder / "out")
        result = run("cc", "-E", "-xc", self.folder / "out" / "ppc_recomp_shared.h", status=1)
        self.assertIn("set language to c", result.stderr)

    def test_the_global_options_of_rexglue_are_accepted(self) -> None:
        words = ("codegen", guest.xex(self.folder, CALLER).path, "-o", self.folder / "out")
        log = self.folder / "log"
        first = xenolith("--log-level", "debug", "-f", "--log-file", log, *words)
        second = xenolith(*words, "-v", "--verbose", "--log-level=warn", f"--log-file={log}")
        self.assertIn("written", first.stderr)
        self.assertEqual(log.read_text(), first.stderr + second.stderr)
        self.assertIn("cannot write", xenolith(*words, "--log-file", self.folder, status=1).stderr)

    def test_traps_stop_the_guest(self) -> None:
        program = guest.xex(self.folder, """
            _start: twi 31, r0, 25; li r5, 0
            trap:   twllei r5, 0; blr
        """)
        message = run_guest(program.path, status=1).stderr
        self.assertIn(f"trapped at 0x{program['trap']:08X}", message)

    def test_what_cannot_be_run_is_refused(self) -> None:
        library = guest.xex(self.folder, GREETER.format(status=0), dll=True)
        self.assertIn("is a library", run_guest(library.path, status=1).stderr)
        self.assertIn("absent.xex", run_guest(self.folder / "absent.xex", status=1).stderr)
        self.assertIn("no-such-cc", run_guest(library.path, status=1, CC="no-such-cc").stderr)

    @needs_corpus
    def test_a_real_title_goes_through_start_up(self) -> None:
        self.assertEqual(run_guest(CORPUS / "fakegame.xex").stdout.strip(), "1.0.0")


class Standalone(TestCase):
    def test_cmake_builds_the_program_and_a_driver_of_its_own(self) -> None:
        program = guest.xex(self.folder, GREETER.format(status=5) + """
            .text
            function add_word
                lwz r3, 0(r3); add r3, r3, r4; blr
            end_function add_word
        """)
        xenolith("codegen", program.path, "-o", self.folder / "game [1]")
        (self.folder / "driver.c").write_text(f"""
            #include "xenolith/runtime.h"
            int main(void)
            {{
                uint8_t *base = xenolith_start(&(XenolithOptions){{0}});
                uint32_t arguments[] = {{xenolith_allocate(4), 2}};
                PPC_STORE_U32(arguments[0], 40);
                return xenolith_call(xenolith_context(), {program['add_word']}, arguments, 2);
            }}
        """)
        (self.folder / "CMakeLists.txt").write_text("""
            cmake_minimum_required(VERSION 3.20)
            project(port C CXX)
            add_subdirectory("game [1]" game)
            add_executable(driver driver.c)
            target_link_libraries(driver recompiled xenolith_runtime)
        """)
        build = self.folder / "build"
        run("cmake", "-S", self.folder, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug")
        run("cmake", "--build", build)
        self.assertEqual(run(build / "game" / "program", status=5).stdout, "hello\n")
        run(build / "driver", status=42)


@needs_corpus
class RealLibraries(TestCase):
    @unittest.skipUnless("XENOLITH_BOX2D" in os.environ, "needs XENOLITH_BOX2D, its sources")
    def test_box2d_agrees_with_a_native_build(self) -> None:
        result = run(
            sys.executable, ROOT / "bench" / "run.py", "--tool", BUILD / "xenolith",
            "--output", BUILD / "bench", "--corpus", CORPUS,
            "--symbols", SHARED / "corpus" / "expected",
            "--box2d", os.environ["XENOLITH_BOX2D"], "--workloads", "box2d",
            "--columns", "exact", "native", "--runs", 1,
        )
        self.assertRegex(result.stderr, "box2d, exact: 210 results within .* of native")
