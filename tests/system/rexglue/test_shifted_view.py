"""On Windows and on ARM64 macOS, the SDK maps the addresses from 0xE0000000 a page further on."""
import os
import shutil
import unittest
from unittest import mock

from rexglue import sdk
from support import guest
from support.harness import TestCase, xenolith
from support.unwinding import MACROS

# It looks where the SDK's own code would.
PEEK = """
#include <rex/hook.h>
REX_EXTERN(peek)
{
    uint8_t *host = base + ctx.r3.u32 + (ctx.r3.u32 >= 0xE0000000 ? 0x1000 : 0);
    ctx.r3.u64 = __builtin_bswap32(*reinterpret_cast<uint32_t *>(host));
}
"""
# Each stores r4 to the address, given that r3 holds the pointer.
STORES = (
    ("lis r3,0xE001; stw r4,16(r3)", 0, 0xE0010010),
    ("stw r4,4(r3); stw r4,8(r3)", 0xE0020000, 0xE0020008),
    ("stw r4,-4(r3)", 0xE0030000, 0xE002FFFC),
    ("stw r4,32(r3)", 0xDFFFFFF0, 0xE0000010),
    ("lis r5,0x2004; stwx r4,r3,r5", 0xC0000000, 0xE0040000),
    ("stwu r4,64(r3)", 0xE0050000, 0xE0050040),
    ("stw r4,8(r3)", 0xC0060000, 0xC0060008),
)


def constant(register: str, value: int) -> str:
    return f"lis {register},{value >> 16}; ori {register},{register},{value & 0xFFFF}"


GUEST = MACROS + "".join(
    f"function store_{number}; {code}; blr; end_function store_{number}\n"
    for number, (code, _, _) in enumerate(STORES)) + f"""
begin _start
    {"".join(f'''{constant("r3", pointer)}; bl opaque; li r4,{number + 1}; bl store_{number}
                 {constant("r3", address)}; bl peek; say "%X", r3;'''
             for number, (_, pointer, address) in enumerate(STORES))}
    bl scenario; cmpwi r3,0; beq 1f
    lis r3,0xE008; bl opaque; mr r30,r1; mr r1,r3; bl spills; mr r1,r30
    {constant("r3", 0xE0080000 - 256 + 80)}; bl peek; say "%X", r3
1:  finish _start
begin spills; li r3,0x55; stw r3,80(r1); addi r3,r1,80; bl opaque; finish spills
.irp name, peek, opaque, scenario
    function \\name; blr; end_function \\name
.endr
"""
STORED = [str(number + 1) for number in range(len(STORES))]


@unittest.skipIf(sdk.REAL, "the installed SDK does not shift memory")
class ShiftedView(TestCase):
    def test_every_kind_of_access_and_a_stack_there(self) -> None:
        program = guest.xex(self.folder, GUEST, name="default")
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(
            '[project]\nname = "game"\nsealed = true\n[entrypoint]\nfile_path = "default.xex"\n'
            + "".join(f'functions.{program[name]:X}.name = "{name}"\n'
                      for name in ("peek", "opaque", "scenario")))
        for name in ("print.cpp", "scenarios.cpp"):
            shutil.copy(sdk.HERE / name, self.folder)
        (self.folder / "peek.cpp").write_text(PEEK)
        sdk.write_project(self.folder, "print.cpp", "scenarios.cpp", "peek.cpp")
        xenolith("codegen", manifest)
        flags = "-DREX_PLATFORM_WIN32=1"
        built = sdk.build(self.folder, self.folder / "build", flags=flags)
        self.assertEqual(sdk.play(built, self.folder).stdout.split(), STORED)
        with mock.patch.dict(os.environ, SCENARIO="1"):
            self.assertIn("compile with XENOLITH_SHIFTED_STACKS",
                          sdk.play(built, self.folder, status=sdk.FATAL).stderr)
            sdk.build(self.folder, self.folder / "build",
                      flags=f"{flags} -DXENOLITH_SHIFTED_STACKS")
            self.assertEqual(sdk.play(built, self.folder).stdout.split(), [*STORED, "55"])
