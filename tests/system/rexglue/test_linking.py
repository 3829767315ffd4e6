"""What joins generated code to the game's other binaries, to the port's hooks and to the SDK."""
import shutil

from output.test_function_tables import OUTPUT, write_title
from rexglue import sdk
from support import guest
from support.harness import TestCase, run, xenolith
from support.unwinding import MACROS

HOOKED = MACROS + """
begin _start
    li r3,0x20; li r4,3
add_both: say "%X", r5
    address r3,seven; mr r4,r3; mr r5,r3
read_byte: say "%X", r5
    li r0,0; std r0,80(r31); lfd f1,80(r31)
is_zero: say "not skipped"
skipped: li r3,200; bl clamp; say "%d", r3
    li r3,50; bl clamp; say "%d", r3
finish _start
function clamp; li r3,1; blr; end_function clamp
.data
seven: .byte 7
"""


class Linking(TestCase):
    def test_adjacent_binaries_import_from_each_other(self) -> None:
        manifest = write_title(self.folder, "sealed = true")
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp")
        xenolith("codegen", manifest)
        program = sdk.build(self.folder, self.folder / "build")
        # The SDK itself may tell the modules that a thread starts or ends.
        lines = sdk.play(program, self.folder).stdout.splitlines()
        self.assertEqual([line for line in lines if line[-2:] not in (" 2", " 3")],
                         OUTPUT.splitlines())
        (self.folder / "bin" / "maths.dll").unlink()
        self.assertIn(r"game:\bin\maths.dll, which the game imports from, cannot be loaded",
                      sdk.play(program, self.folder, status=sdk.FATAL).stderr)

    @sdk.needs_stand_in
    def test_a_fork_of_the_sdk_is_told_where_the_table_is(self) -> None:
        manifest = write_title(self.folder, "", default="function_table_base = 0x8C000000")
        xenolith("codegen", manifest)
        check = self.folder / "check.cpp"
        check.write_text("""
            #include "game_init.h"
            #include "xenolith/rexglue_tables.h"
            constexpr rex::PPCImageInfo image =
                xl_move_table(rex::PPCImageInfo{1, 2, 3, 4}, REX_FUNCTION_TABLE_BASE);
            static_assert(image.function_table_base == 0x8C000000 && image.image_base == 3);
        """)
        run(sdk.COMPILER, "-std=c++23", "-fsyntax-only", "-DSTAND_IN_IS_FORK", check,
            f"-I{sdk.prefix()}/include", f"-I{self.folder}/generated/default")

    def test_hooks_that_are_declared_in_source(self) -> None:
        program = guest.xex(self.folder, HOOKED, name="default")
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        (self.folder / "hooks.cpp").write_text((sdk.HERE / "hooks.cpp").read_text() + f"""
            REX_MIDASM_AT(AddBoth, {program["add_both"]}, before, r3, r4, r5);
            REX_MIDASM_AT(ReadByte, {program["read_byte"]}, before, r3, r4, r5);
            REX_MIDASM_AT(IsZero, {program["is_zero"]}, before, {program["skipped"]}, f1);
            REX_MIDASM_AT(IsLarge, {program["clamp"]}, before, r3);
        """)
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text('[project]\nname = "game"\nsealed = true\n'
                            'hook_sources = ["hooks.cpp"]\n'
                            '[entrypoint]\nfile_path = "default.xex"\n')
        sdk.write_project(self.folder, "print.cpp", "hooks.cpp")
        xenolith("codegen", manifest)
        played = sdk.play(sdk.build(self.folder, self.folder / "build"), self.folder)
        self.assertEqual(played.stdout.split(), ["23", "F", "200", "1"])


class Shims(TestCase):
    def generate(self, names: str, source: str = "", status: int = 1) -> str:
        program = guest.xex(self.folder, "_start: blr; blr; blr; blr; blr")
        (self.folder / "hooks.cpp").write_text(source)
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(
            '[project]\nname = "game"\nhook_sources = ["hooks.cpp"]\n'
            '[entrypoint]\nfile_path = "guest.xex"\n[shim]\n'
            + "".join(f"{name} = {program['_start'] + 4 * number}\n"
                      for number, name in enumerate(names.split(), 1)))
        return xenolith("codegen", manifest, status=status).stderr

    def test_an_unknown_name_is_an_error(self) -> None:
        self.assertRegex(self.generate("memcpy CreateFile"),
                         r"toml:8: error: .* no shim named CreateFile\n.*did you mean CreateFileA")
        self.assertRegex(self.generate("Decompress"), "define rexshim_Decompress")

    def test_the_port_may_define_any_name(self) -> None:
        self.generate("Decompress", "REX_HOOK_RAW(rexshim_Decompress) {}", status=0)

    def test_the_heap_routines_go_together(self) -> None:
        self.assertIn("but not RtlSizeHeap",
                      self.generate("RtlAllocateHeap RtlFreeHeap RtlReAllocateHeap"))
        self.generate("RtlAllocateHeap RtlFreeHeap RtlReAllocateHeap RtlSizeHeap", status=0)
