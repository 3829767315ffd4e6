"""Reservations, barriers, polling and fibers, in the guest in concurrency/."""
import pathlib

from support import guest
from support.harness import TestCase
from support.running import configure, only_native, run_guest
from support.snippets import FLAGS

SOURCES = pathlib.Path(__file__).parent / "concurrency"
OPEN, SEALED = "", 'sealed = true\nlanguage = "c"'
# The running totals are 100.5, 101.5, 103, 105 and 107.5, which the guest takes for ternary digits.
GENERATED = f"sum 15\n{100 * 81 + 101 * 27 + 103 * 9 + 105 * 3 + 107} 0\n"
FIBERS = 2 * GENERATED + "jump 1\njump 2\n7 moved 1\n200\n"
JUMPERS = """
    int _setjmp(void *), DbgPrint(), ExCreateThread(), NtWaitForSingleObjectEx(), NtClose();
    int XGetAVPack(void);
    void _longjmp(void *, int);
    static void set(void) { double buffer[38]; if (!_setjmp(buffer)) _longjmp(buffer, 1); }
    int _start(void)
    {
        int thread, before = XGetAVPack();
        for (int round = 0; round < 500; round++) {
            ExCreateThread(&thread, 0, 0, 0, set, 0, 0);
            NtWaitForSingleObjectEx(thread, 1, 0, 0);
            NtClose(thread);
        }
        DbgPrint("%d", XGetAVPack() - before);
        return 0;
    }
"""
HEAP = """
    #include <malloc.h>
    #include "ppc_recomp_shared.h"
    PPC_FUNC(__imp__XGetAVPack)
    {
    #ifdef _WIN32
        ctx->r3.u64 = 0;
        for (_HEAPINFO block = {0}; _heapwalk(&block) == _HEAPOK;) {
            ctx->r3.u64 += block._useflag == _USEDENTRY ? block._size : 0;
        }
    #else
        ctx->r3.u64 = mallinfo2().uordblks;
    #endif
    }
"""


class Concurrency(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, guest.JUMPS + (SOURCES / "routines.s").read_text(),
                                 c=(SOURCES / "main.c").read_text())

    def output(self, settings: str, scenario: str, status: int = 0, **environment: str) -> str:
        result = run_guest(configure(self.program.path, settings), "--command-line", scenario,
                           status=status, **environment)
        return result.stderr if status else result.stdout

    def test_threads_count_and_pass_messages(self) -> None:
        for settings in (OPEN, SEALED, FLAGS):
            with self.subTest(settings):
                self.assertEqual(self.output(settings, "memory"), "4000000 42\n")

    def test_a_reservation_is_lost_to_a_store_of_the_same_value_in_its_line(self) -> None:
        for settings in (OPEN, SEALED, FLAGS):
            with self.subTest(settings):
                self.assertEqual(self.output(settings, "reservations"), "0 0 0 1\n")

    def test_fibers_resume_in_the_middle_of_functions(self) -> None:
        for settings in (OPEN, SEALED, FLAGS):
            with self.subTest(settings):
                self.assertEqual(self.output(settings, "fibers"), FIBERS)

    @only_native
    def test_fibers_are_clean_under_thread_sanitizer(self) -> None:
        self.assertEqual(self.output(SEALED, "fibers", CFLAGS="-O1 -fsanitize=thread"), FIBERS)

    def test_a_thread_that_ends_frees_what_setjmp_kept(self) -> None:
        program = guest.xex(self.folder, guest.JUMPS, name="jumpers", c=JUMPERS)
        (self.folder / "heap.c").write_text(HEAP)
        growth = run_guest(program.path, "--with", self.folder / "heap.c").stdout
        self.assertLess(int(growth), 500 * 1024)  # Each setjmp keeps more than 2 KiB

    def test_a_switch_to_nothing_stops(self) -> None:
        self.assertIn(f"switches to 0x{self.program['start_fiber'] + 4:08X}",
                      self.output(SEALED, "wild", status=1))
