"""Device accesses that codegen cannot find, which fault and are served by the SDK's handler."""
import itertools
import os
import platform
import shutil
import unittest
from unittest import mock

from rexglue import sdk
from support import guest
from support.harness import TestCase, run, xenolith
from support.unwinding import MACROS

DEVICE = 0x7FC80000
# Registers that stay live in the crowded loop, so that the host's are all in use.
CROWD = range(14, 29)

# Each is a function of the device's address in r3, which leaves a word in r3, and what it prints.
# A register reads as its address plus 1.
SHAPES = (
    ("lwz r4,4(r3); andi. r4,r4,4; li r3,0; beqlr; li r3,1", "1"),
    ("lwz r4,8(r3); cmpwi r4,0; li r3,0; beqlr; li r3,1", "1"),
    ("lwbrx r4,0,r3; cmpwi r4,5; li r3,0; beqlr; li r3,1", "1"),
    ("lwbrx r4,0,r3; add r3,r3,r4", "80C8C87F"),
    ("lwa r3,12(r3); srdi r3,r3,4", "7FC8000"),
    ("lwz r3,16(r3); clrlwi r3,r3,24", "11"),
    ("li r4,0x12; stw r4,20(r3); li r3,0", "device 7FC80014 12", "0"),
    ("li r4,0x12; stwbrx r4,0,r3; li r3,0", "device 7FC80000 12000000", "0"),
    ("lwz r4,24(r3); ori r4,r4,0x100; stw r4,24(r3); li r3,0", "device 7FC80018 7FC80119", "0"),
    ("lwz r4,28(r3); stw r4,0x714(r3); li r3,0", "device 7FC80714 7FC8001D", "0"),
    ("addi r3,r3,64; lwzu r4,-32(r3); li r5,4; stwux r4,r3,r5; li r3,0",
     "device 7FC80024 7FC80021", "0"),
    ("lfs f1,40(r3); fneg f1,f1; stfs f1,44(r3); li r3,0", "device 7FC8002C FFC80029", "0"),
    ("lfs f1,48(r3); fadds f1,f1,f1; stfs f1,52(r3); li r3,0", "device 7FC80034 7FC80031", "0"),
    ("li r0,2; mtctr r0; li r5,0; 1: "
     + "".join(f"lwz r{number},{4 * number}(r3); " for number in CROWD)
     + "".join(f"subf r{number},r3,r{number}; add r5,r5,r{number}; " for number in CROWD)
     + "bdnz 1b; mr r3,r5", f"{2 * sum(4 * number + 1 for number in CROWD):X}"),
)

GUEST = MACROS + "".join(
    f"function shape_{number}; {shape[0]}; blr; end_function shape_{number}\n"
    for number, shape in enumerate(SHAPES)) + f"""
begin _start
    address r30,device
    {"".join(f'lwz r3,0(r30); bl shape_{number}; say "%X", r3;' for number in range(len(SHAPES)))}
    bl scenario; lwz r4,0(r30); cmpwi r3,1; blt 2f; beq 1f
    ld r3,8(r4); say "%X", r3; b 2f
1:  lbz r3,3(r4); say "%X", r3
2:  finish _start
function scenario; blr; end_function scenario
.data
device: .long {DEVICE}
"""
LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Og")


@unittest.skipUnless(platform.machine() == "x86_64", "the stand-in decodes only x86-64")
class MissedAccesses(TestCase):
    def test_every_compiler_makes_instructions_that_the_sdk_knows(self) -> None:
        program = guest.xex(self.folder, GUEST, name="default")
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text('[project]\nname = "game"\nsealed = true\nhookable = ["scenario"]\n'
                            '[entrypoint]\n'
                            'file_path = "default.xex"\n'
                            f'functions.{program["scenario"]:X}.name = "scenario"\n')
        for name in ("print.cpp", "scenarios.cpp"):
            shutil.copy(sdk.HERE / name, self.folder)
        sdk.write_project(self.folder, "print.cpp", "scenarios.cpp")
        xenolith("codegen", manifest)
        generated = self.folder / "generated" / "default"
        self.assertNotIn("sub_", (generated / "codegen.mmio.json").read_text())
        build = self.folder / "build"
        built = sdk.build(self.folder, build)
        expected = [line for shape in SHAPES for line in shape[1:]]
        self.assertEqual(sdk.play(built, self.folder).stdout.splitlines(), expected)

        # No handler serves other widths, and none may give half a value.
        for scenario in ("1", "2"):
            with mock.patch.dict(os.environ, SCENARIO=scenario):
                self.assertRegex(sdk.play(built, self.folder, status=sdk.FATAL).stderr,
                                 r"0x7FC8000[38], a device register; list the instruction under")

        # By default, one setting for each compiler and each way to swap bytes.
        settings = list(itertools.product((sdk.COMPILER, "g++"), ("-msse4.1", "-march=x86-64-v3"),
                                          LEVELS if "XENOLITH_ROUNDS" in os.environ else ("-O2",)))
        link = run("ninja", "-C", build, "-t", "commands", "-s", "game").stdout
        compiled = next(build.rglob("game_recomp.0.cpp.o"))
        for setting in (*settings, (sdk.COMPILER, "-O0", "-DDEVELOPMENT")):
            with self.subTest(setting):
                if "-DDEVELOPMENT" in setting:
                    xenolith("codegen", manifest, "--development")
                run(*setting, "-std=c++23", "-w", "-fPIE", "-c", generated / "game_recomp.0.cpp",
                    *(f"-I{prefix}/include" for prefix in sdk.prefix().split(";")), "-o", compiled)
                run("sh", "-c", link, cwd=build)
                self.assertEqual(sdk.play(built, self.folder).stdout.splitlines(), expected)
