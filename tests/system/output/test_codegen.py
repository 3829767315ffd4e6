"""The codegen command, and the contract between what it writes and host code."""
import os
import pathlib
import textwrap

from support import guest
from support.batch import Build
from support.harness import TestCase, run, xenolith
from support.snippets import FLAGS, framed, through_ctr

PROGRAM = f"""
_start:  {framed("li r3,5; bl twice; bl tail; " + through_ctr("twice") + "; bl plain")}
tail:    addi r3,r3,1
         b twice
twice:   add r3,r3,r3
         blr
plain:   li r31,1000
before:  addi r3,r3,1
middle:  addi r3,r3,2
after:   addi r3,r3,4
         add r3,r3,r31
         blr
caller:  {framed("bl DbgBreakPoint")}
"""

HOST = """
#include "machine.h"
%s
int main(int count, char **arguments)
{
    uint8_t *base = xl_machine_memory();
    static PPCContext context;
    context.r1.u64 = 0x70000000;
    unsigned address = 0;
    sscanf(arguments[count - 1], "%%x", &address);
    (PPC_LOOKUP_FUNC(base, address))(XL_PASS(context), base);
    printf("%%u %%X", context.r3.u32, context.r1.u32);
}
"""
UNHOOKED = (5 * 2 + 1) * 2 * 2 + 7 + 1000


def snapshot(folder: pathlib.Path) -> dict[str, bytes]:
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


class Project(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, PROGRAM)
        self.generated = self.folder / "generated"

    def name(self, symbol: str) -> str:
        return f"sub_{self.program[symbol]:08X}"

    def configure(self, settings: str = "", host: str = "") -> pathlib.Path:
        (self.folder / "host.cpp").write_text(HOST % textwrap.dedent(host))
        config = self.folder / "game.toml"
        config.write_text(
            '[main]\nfile_path = "guest.xex"\nout_directory_path = "generated"\n'
            f'hook_sources = ["host.cpp"]\n{settings}\n'
        )
        return config

    def build(self, settings: str = "", host: str = "") -> None:
        xenolith("codegen", self.configure(settings, host))
        self.game = Build(flags=["-O1"]).link(self.folder, self.folder / "host.cpp")

    def assert_result(self, expected: int) -> None:
        output = run(*self.game, f"{self.program['_start']:x}").stdout
        self.assertEqual(output, f"{expected} 70000000")


class Overrides(Project):
    def test_override_where_no_function_starts_is_an_error(self) -> None:
        config = self.configure(host=f"PPC_FUNC({self.name('middle')}) {{}}")
        self.assertRegex(
            xenolith("codegen", config, status=1).stderr,
            rf"host.cpp:\d+: error: .*{self.name('middle')}",
        )
        self.assertFalse(self.generated.exists())

    def test_missing_import_stops_with_its_name_and_caller(self) -> None:
        self.build("sealed = true")
        self.assert_result(UNHOOKED)
        message = run(*self.game, f"{self.program['caller']:x}", status=1).stderr
        self.assertIn("DbgBreakPoint", message)
        self.assertRegex(
            message, f"{self.program['caller'] + 12:X}|{self.program['caller'] + 16:X}"
        )


class MidFunctionHooks(Project):
    def hook(self, name: str, at: str, *keys: str) -> str:
        return "\n".join(
            ["[[midasm_hook]]", f'name = "{name}"', f"address = {self.program[at]}", *keys, ""]
        )

    def test_hooks_change_registers_and_control_flow(self) -> None:
        hooks = (
            self.hook("Scale", "before", 'registers = ["r31", "r1"]', "after_instruction = true")
            + self.hook(
                "IsOdd",
                "middle",
                'registers = ["r3"]',
                f"jump_address_on_true = {self.program['after']}",
            )
            + self.hook("IsOdd", "twice", 'registers = ["r3"]', "return_on_false = true")
        )
        host = """
            void Scale(PPCRegister &r31, PPCRegister &r1) { r31.u64 *= r1.u32 >> 28; }
            bool IsOdd(PPCRegister &r3) { return r3.u32 & 1; }
        """
        for settings in (FLAGS, "sealed = true"):
            with self.subTest(settings=settings):
                self.build(f"{settings}\n{hooks}", host)
                self.assert_result((5 * 2 + 1) * 2 + 1 + 4 + 6000)

    def test_jump_out_of_the_function_is_an_error(self) -> None:
        config = self.configure(
            self.hook("Leave", "middle", f"jump_address = {self.program['tail']}")
        )
        self.assertRegex(
            xenolith("codegen", config, status=1).stderr, r"game.toml:\d+: error: .*Leave"
        )


class Files(Project):
    def test_output_is_the_same_for_any_thread_count_and_folder(self) -> None:
        for threads in ("1", "4"):
            xenolith(
                "codegen",
                self.program.path,
                "-o",
                self.folder / threads,
                env={**os.environ, "XENOLITH_THREADS": threads},
            )
        self.assertEqual(snapshot(self.folder / "1"), snapshot(self.folder / "4"))

    def test_disassembly_comments_can_be_switched_off(self) -> None:
        source = self.generated / "ppc_recomp.0.cpp"
        xenolith("codegen", self.configure())
        self.assertIn("// add r3,r3,r3", source.read_text())
        xenolith("codegen", self.configure("disassembly_comments = false"))
        self.assertNotIn("add r3", source.read_text())

    def test_reachable_invalid_instruction_is_an_error_unless_forced(self) -> None:
        program = guest.xex(self.folder, "_start: li r3,0; bad: .long 0x04000000; blr", name="bad")
        message = xenolith("codegen", program.path, "-o", self.generated, status=1).stderr
        self.assertIn(f"bad.xex: 0x{program['bad']:08X}: error", message)
        self.assertFalse(self.generated.exists())
        xenolith("codegen", program.path, "-o", self.generated, "--force")
        self.assertIn(
            f"xl_dead_end(0x{program['bad']:08X})",
            (self.generated / "ppc_recomp.0.cpp").read_text(),
        )

    def test_an_image_with_no_room_for_its_table_is_refused(self) -> None:
        program = guest.elf(self.folder, "_start: blr; .space 0x8000", name="top", base=0xFFFE0000)
        message = xenolith("codegen", program.path, "-o", self.generated, status=1).stderr
        self.assertIn("top.elf: error: the image at 0xFFFF0000 leaves no room", message)
        self.assertFalse(self.generated.exists())

    def test_bad_files_are_named_and_give_no_output(self) -> None:
        whole = self.program.path.read_bytes()
        for name, contents in (
            ("empty", b""),
            ("cut", whole[: len(whole) // 2]),
            ("text", b"hello" * 99),
            ("missing", None),
        ):
            path = self.folder / f"{name}.xex"
            if contents is not None:
                path.write_bytes(contents)
            self.assertIn(
                f"{name}.xex: error",
                xenolith("codegen", path, "-o", self.generated, status=1).stderr,
            )
            self.assertFalse(self.generated.exists())
