"""The headless kernel, called by the guest in kernel/ under `xenolith run`."""
import datetime
import functools
import pathlib
import random
import re
import subprocess
import tempfile
import unittest

from support import guest
from support.harness import TestCase, run
from support.running import IS_WINDOWS, configure, only_native, run_guest

SOURCES = pathlib.Path(__file__).parent / "kernel"
# GCC passes a ninth argument at 8(r1), and the console expects it at 0x54(r1).
NINE_ARGUMENTS = "".join(f"""
    .globl call_{name}
    call_{name}:
        mflr r12; stwu r1, -0x60(r1); stw r12, 0x58(r1)
        lwz r11, 0x68(r1); stw r11, 0x54(r1)
        bl {name}
        lwz r12, 0x58(r1); addi r1, r1, 0x60; mtlr r12; blr
""" for name in ("NtCreateFile", "NtQueryDirectoryFile"))
THREAD_SCENARIOS = (
    "events", "semaphores", "mutants", "timers", "thread_life", "thread_storage", "contention",
    "apcs", "suspension", "timer_routines", "deferred_calls",
)


@functools.lru_cache(maxsize=None)
def program() -> guest.Program:
    folder = tempfile.TemporaryDirectory(prefix="xenolith-")
    unittest.addModuleCleanup(folder.cleanup)
    return guest.xex(
        pathlib.Path(folder.name), NINE_ARGUMENTS,
        c="".join(f'#include "{path.name}"\n' for path in sorted(SOURCES.glob("*.c"))),
        c_flags=[f"-I{SOURCES}"],
    )


class KernelTest(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.game = self.folder / "the gäme 遊"
        self.written = self.folder / "né w" / "written"
        (self.game / "Media").mkdir(parents=True)
        (self.game / "Media" / "Level.TXT").write_text("0123456789")

    def scenario(
        self, name: str, *options: str, status: int = 0, **environment: str
    ) -> "subprocess.CompletedProcess[str]":
        return run_guest(
            program().path, "--command-line", name, "--game-folder", self.game,
            "--write-folder", self.written, *options, status=status, **environment,
        )


class Families(KernelTest):
    def test_memory(self) -> None:
        for name in ("virtual_memory", "physical_memory", "shared_host_page",
                     "unusual_allocations", "random_reservations", "pool"):
            with self.subTest(name):
                self.assertEqual(self.scenario(name).stdout, "")

    def test_scenarios_that_check_themselves(self) -> None:
        quiet = ("strings", "calendar", "read_files", "busy_suspension", "late_suspension",
                 "information_classes", "settings")
        for name in quiet + THREAD_SCENARIOS:
            with self.subTest(name):
                self.assertEqual(self.scenario(name).stdout, "")
        self.assertFalse(self.written.exists())

    @only_native
    def test_threads_are_clean_under_thread_sanitizer(self) -> None:
        for name in THREAD_SCENARIOS:
            with self.subTest(name):
                result = self.scenario(name, CFLAGS="-O1 -fsanitize=thread")
                self.assertNotIn("ThreadSanitizer", result.stderr)

    def test_formatting(self) -> None:
        self.assertEqual(self.scenario("formatting").stdout.splitlines(), [
            "-7|   42|ff  |0000BEEF|z|ab|%",
            "   1|wide|00001234|-1|(null)",
            "3.142|-5000000000|0.5",
        ])

    def test_the_small_view_is_right_or_stops_the_program(self) -> None:
        try:
            self.scenario("small_view")
        except AssertionError as failure:  # Wine 8 has no placeholders
            self.assertTrue(IS_WINDOWS, failure)
            self.assertIn("at 0xE0000000, which this host cannot map", str(failure))

    def test_the_calendar_agrees_with_pythons(self) -> None:
        step = datetime.timedelta(milliseconds=129970912345)
        dates = (datetime.datetime(1601, 1, 1) + step * index for index in range(2001))
        self.assertEqual(self.scenario("many_dates").stdout.splitlines(), [
            " ".join(map(str, (*date.timetuple()[:6], date.microsecond // 1000,
                               date.isoweekday() % 7))) for date in dates])

    def test_every_name_is_a_file_of_its_own(self) -> None:
        self.assertEqual(self.scenario("odd_names").stdout.splitlines(), [
            "a 1", "a  3", "a. 2", "caf<C3><A9> 5", "caf<E9> 4", "com1.txt 7", "nul 6", "tab<9> 8",
            "<F0><9F><8E><AE> 9"])
        self.assertEqual((self.written / "odd" / "café").read_text(), "12345")

    def test_files_are_copied_dated_replaced_and_deleted(self) -> None:
        large = random.Random(1).randbytes(1 << 20)
        (self.game / "large").write_bytes(large)
        self.scenario("file_details")
        self.assertEqual({path.name: path.read_bytes() for path in self.written.iterdir()},
                         {"large": large + b"\n", "save": b"new"})
        self.assertEqual((self.written / "large").stat().st_mtime, 12600000000 - 11644473600)

    def test_a_write_folder_that_cannot_be_made_is_named(self) -> None:
        self.written.parent.write_text("")
        self.assertIn(f"cannot create the write folder {self.written}: ",
                      self.scenario("write_files", status=1).stderr)

    def test_writes_go_to_the_write_folder(self) -> None:
        self.scenario("write_files")
        self.assertEqual(contents(self.game), {"Media/Level.TXT": "0123456789"})
        self.assertEqual(
            contents(self.written), {"Media/Level.TXT": "0123456789ab", "Saves/final": "sa"}
        )

    def test_an_asynchronous_request_is_pending_and_then_reported(self) -> None:
        self.assertEqual(self.scenario("asynchronous_files").stdout, "")

    def test_a_listing_merges_both_folders(self) -> None:
        (self.game / "Media" / "a.TXT").write_text("")
        self.assertEqual(
            self.scenario("list_files").stdout.lower().splitlines(),
            ["a.txt 0", "b.txt 1", "level.txt 3", "level.txt 3"],
        )

    def test_no_path_leaves_the_game_folder(self) -> None:
        (self.folder / "secret.txt").write_text("secret")
        (self.game / "outside").symlink_to(self.folder)
        (self.game / "alias").symlink_to(self.folder / "secret.txt")
        (self.game / "inside").symlink_to("Media")
        self.scenario("escape")
        self.assertEqual({path.name for path in self.folder.iterdir()},
                         {self.game.name, "secret.txt"})

    def test_tracing_lists_calls_and_results(self) -> None:
        trace = self.scenario("semaphores", "--trace-imports").stderr
        self.assertRegex(trace, r"0x82\w{6}: NtCreateSemaphore\(0x\w+, 0x0, 0x4, 0x3\)")
        self.assertIn("NtCreateSemaphore returned 0xC000000D", trace)

    def test_the_status_that_start_up_code_reports_is_passed_on(self) -> None:
        self.assertEqual(self.scenario("exit_status", status=42).stdout, "")


class Load(KernelTest):
    def test_many_allocations_names_and_files(self) -> None:
        for name in ("many_allocations", "many_names", "many_files"):
            with self.subTest(name):
                self.assertEqual(self.scenario(name).stdout, "")

    @only_native
    def test_scattered_pages_keep_their_data_and_their_gaps(self) -> None:
        result = self.scenario("scattered_pages", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("0x10001000: the page is not committed", result.stderr)


class Stops(KernelTest):
    def test_each_names_its_cause(self) -> None:
        for name, message in {
            "null_pointer": "access to 0x00000014: a null pointer",
            "wrapped_pointer": "access to 0x00000010: a null pointer",
            "freed_memory": "is not committed",
            "constant_written": f"0x{program()['constant']:08X}: a write to a read-only section",
            "constant_unprotected": "set `fold_constants = false`",
            "constant_exposed": "set `fold_constants = false`",
            "stack_overflow": "the stack overflowed",
            "missing_variable": "variable VdGlobalDevice",
            "wild_call": "leads to 0x00000000, which is not code",
        }.items():
            with self.subTest(name):
                self.assertIn(message, self.scenario(name, status=1).stderr)

    def test_a_constant_may_change_unless_it_is_folded(self) -> None:
        config = configure(program().path, 'language = "c"\nfold_constants = false')
        self.assertEqual(run_guest(config, "--command-line", "constant_unprotected").stdout, "")

    def test_a_missing_import_names_its_caller(self) -> None:
        listing = run("powerpc-linux-gnu-objdump", "-d", program().path.with_suffix(".elf")).stdout
        calls = "|".join(re.findall(r"^(\w{8}):.*bl .*<VdSwap>", listing, re.MULTILINE))
        self.assertRegex(
            self.scenario("missing_import", status=1).stderr,
            f"VdSwap .* called from 0x({calls.upper()}), is not implemented",
        )

    def test_a_crash_shows_the_guest_functions(self) -> None:
        report = self.scenario("stack_overflow", status=1).stderr
        self.assertGreater(report.count(f"(0x{program()['descend']:08X})"), 10)


def contents(folder: pathlib.Path) -> dict[str, str]:
    return {
        str(path.relative_to(folder)): path.read_text()
        for path in folder.rglob("*") if path.is_file()
    }
