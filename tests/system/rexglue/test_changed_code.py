"""A guest that changes its code stops on the ReXGlue SDK as on our runtime."""
import shutil

from rexglue import sdk
from runtime import changing_guest
from support.harness import TestCase, xenolith

HOST = """
#include <cstdio>
#include <rex/hook.h>

REX_EXTERN(__imp__XGetAVPack)
{
    ctx.r3.u64 = std::fgetc(std::fopen(R"(%s)", "r"));
}
"""


class ChangedCode(TestCase):
    def test_each_change_stops_and_other_writes_work(self) -> None:
        manifest, addresses = changing_guest.build(
            self.folder, "sealed = true\nfold_constants = true", scenario="XGetAVPack()")
        choice = self.folder / "scenario"
        (self.folder / "host.cpp").write_text(HOST % choice)
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp", "host.cpp")
        xenolith("codegen", manifest)
        program = sdk.build(self.folder, self.folder / "build")
        # The SDK neither commits nor frees an image's pages.
        for scenario in "abcdefgikln" + changing_guest.UNDONE:
            with self.subTest(scenario):
                choice.write_text(scenario)
                result = sdk.play(program, self.folder, status=sdk.FATAL)
                self.assertEqual(result.stdout, "1\n")
                self.assertIn(f"its code at 0x{addresses[scenario]:08X}", result.stderr)
        choice.write_text("z")
        self.assertEqual(sdk.play(program, self.folder).stdout, changing_guest.UNCHANGED)
