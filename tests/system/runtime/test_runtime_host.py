"""Where the runtime meets its host: the command line, output, and the host's own faults."""
import functools
import pathlib
import re
import subprocess
import tempfile
import unittest

from support import guest
from support.harness import BUILD, TestCase
from support.running import guest_environment, run_guest
from support.snippets import framed

# The first letter of the command line chooses. `endless` takes only the host's stack.
PROGRAM = r"""
    extern const char *__imp_ExLoadedCommandLine;
    int DbgPrint(), XGetAVPack(), XGetGameRegion(), MmCreateKernelStack();
    void start_on(int stack, void (*function)(void)), endless(void);
    __attribute__((noipa)) int inner(volatile int *pointer) { return *pointer + 1; }
    int (*volatile not_inlined)(volatile int *) = inner;
    __attribute__((noipa)) int middle(void) { return not_inlined((int *)8) * 3 + XGetAVPack(); }
    int _start(void)
    {
        switch (*__imp_ExLoadedCommandLine) {
        case 'b': return middle() + 1;
        case 'h': return XGetAVPack() + 1;
        case 'z': return XGetGameRegion();
        case 'e': endless(); return 0;
        case 'f': start_on(MmCreateKernelStack(0x1000) - 96, endless); return 0;
        }
        return DbgPrint("%s\n\r\n\32%c.", __imp_ExLoadedCommandLine, 0);
    }
"""
ROUTINES = """
    .globl endless, start_on
    function endless
        mflr r12; lis r9, count@ha; lwz r3, count@l(r9); cmpwi r3, 0; bnelr
        bl endless
        lis r9, count@ha; stw r3, count@l(r9); mtlr r12; blr
    end_function endless
    function start_on
        mflr r0; lis r9, left@ha; stw r1, left@l(r9); stw r0, left@l+4(r9)
        stw r3, left@l+8(r9); stw r4, left@l+12(r9)
        lis r3, left@ha; addi r3, r3, left@l+8
        lwz r1, 0(r3); lwz r0, 4(r3); mtlr r0; b KeSetCurrentStackPointers
    end_function start_on
    .data; .balign 16; left: .long 0, 0, 0, 0; count: .long 0
"""
HOST = """
    #include "ppc_recomp_shared.h"
    static int *volatile nowhere = (int *)0x120;
    PPC_FUNC(__imp__XGetAVPack) { ctx->r3.u64 = *nowhere; }
    PPC_FUNC(__imp__XGetGameRegion)
    {
        ctx->r3.u64 = PPC_LOOKUP_FUNC(base, PPC_CODE_BASE - 4) ? 5 : 6;
    }
"""


@functools.cache
def program() -> guest.Program:
    folder = tempfile.TemporaryDirectory(prefix="xenolith-")
    unittest.addModuleCleanup(folder.cleanup)
    pathlib.Path(folder.name, "host.c").write_text(HOST)
    return guest.xex(pathlib.Path(folder.name), ROUTINES, c=PROGRAM)


def arguments(command_line: str) -> list[str]:
    path = program().path
    return [str(path), "--with", str(path.with_name("host.c")), "--command-line", command_line]


class Host(TestCase):
    def test_arguments_and_output_keep_their_bytes(self) -> None:
        text = '* "é 遊" \\'
        result = subprocess.run([BUILD / "xenolith", "run", *arguments(text)], check=True,
                                env=guest_environment(), stdout=subprocess.PIPE)
        self.assertEqual(result.stdout, text.encode() + b"\n\r\n\x1A\0.")

    def test_the_command_line_may_look_like_an_option(self) -> None:
        self.assertEqual(run_guest(*arguments("--verbose")).stdout.split()[0], "--verbose")

    def test_an_import_does_not_stand_for_a_routine_of_the_c_library(self) -> None:
        executable = guest.xex(self.folder, f"_start: {framed('bl swprintf; bl vswprintf')}").path
        (self.folder / "host.c").write_text("""
            #include <stdio.h>
            #include "ppc_recomp_shared.h"
            PPC_FUNC(__imp__swprintf)
            {
            #ifdef _WIN32
                wchar_t text[2];
                _swprintf(text, L"%d", 7);
            #endif
                puts("replaced");
            }""")
        result = run_guest(executable, "--with", self.folder / "host.c", status=1)
        self.assertEqual(result.stdout, "replaced\n")
        self.assertIn("the import vswprintf", result.stderr)

    def test_a_backtrace_has_each_guest_function(self) -> None:
        report = run_guest(*arguments("backtrace"), status=1).stderr
        self.assertEqual(re.findall(r"(?m)^  in \w+ \((\w+)\)", report),
                         [f"0x{program()[name]:08X}" for name in ("inner", "middle", "_start")])

    def test_a_fault_in_host_code_is_told_apart(self) -> None:
        report = run_guest(*arguments("host"), status=1).stderr
        self.assertIn("at host address 0x120, outside guest memory\n  in host code: XGetAVPack",
                      report)
        self.assertIn(f"(0x{program()['_start']:08X})", report)

    def test_the_farthest_slot_of_the_function_table_is_empty(self) -> None:
        run_guest(*arguments("zeros"), status=6)

    def test_a_full_host_stack_is_reported(self) -> None:
        for place in ("endless", "fiber"):
            with self.subTest(place):
                report = run_guest(*arguments(place), status=1).stderr
                self.assertIn("endless recursion in the guest can cause this", report)
                self.assertIn(f"(0x{program()['endless']:08X})", report)
