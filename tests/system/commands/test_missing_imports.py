"""Which imports a runtime lacks, and `xenolith stubs`. The runtime itself says what it has."""
import re

from rexglue import sdk
from support import guest, harness
from support.analysis import Analysis
from support.harness import ROOT, xenolith
from support.running import only_native, run_guest

CALLER = """
_start: mflr r12; stw r12, -8(r1); stwu r1, -96(r1)
        bl KeGetCurrentProcessType
        bl XamVoiceSubmitPacket
        bl XamAvatarInitialize
        bl XamShowGamerCardUI
        bl Helper
        addi r1, r1, 96; lwz r12, -8(r1); mtlr r12; blr
"""
LISTER = """
#include <stdio.h>
#include "ppc_recomp_shared.h"
#include "xenolith/frames.h"
#include "xenolith/program.h"
PPC_FUNC(_xstart)
{
    for (uint32_t i = 0; i < xenolith_program.import_count; i++) {
        const XenolithImport *import = &xenolith_program.imports[i];
        if (!import->binding && !xl_exception_routine(import->name)) puts(import->name);
    }
    ctx->r3.u64 = 0;
}
"""


def missing(*arguments: object) -> set[str]:
    return {row["name"] or row["library"] for row in Analysis(*arguments).report["imports"]
            if row["missing"]}


class MissingImports(harness.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, CALLER, name="default",
                                 imports=["Helper=helper.xex:7"])

    def test_those_reported_are_those_that_the_runtime_leaves_unbound(self) -> None:
        """Of the system's functions, each that the runtime's sources so much as name."""
        words = {word for path in (ROOT / "runtime").rglob("*.c")
                 for word in re.findall(r"\w+", path.read_text())}
        names = {name for path in (ROOT / "src/image/ordinals").glob("*.def")
                 for name in re.findall(r"F\(\d+, (\w+)\)", path.read_text())} & words
        program = guest.xex(self.folder, "_start: blr\n" + "\n".join(
            f"b {name}" for name in sorted({*names, "VdSwap"})))
        (self.folder / "lister.c").write_text(LISTER)
        unbound = run_guest(program.path, "--with", self.folder / "lister.c").stdout.split()
        self.assertIn("VdSwap", unbound)
        self.assertEqual(missing(program.path), set(unbound))

    def test_analyze_and_codegen_name_them_at_once(self) -> None:
        for text in (xenolith("analyze", self.program.path).stdout,
                     xenolith("codegen", self.program.path, "-o", self.folder / "out").stderr):
            self.assertRegex(text, "lacks 4 of the 5 imports:.*XamAvatarInitialize")
            self.assertIn("helper.xex ordinal 7", text)

    def test_a_stub_stops_with_its_name_and_is_never_overwritten(self) -> None:
        stubs = self.folder / "stubs.cpp"
        xenolith("stubs", self.program.path, "-o", stubs)
        self.assertIn("the import XamVoiceSubmitPacket is only a stub",
                      run_guest(self.program.path, "--with", stubs, status=1).stderr)
        stubs.write_text("filled in")
        xenolith("stubs", self.program.path, "-o", stubs, status=1)
        self.assertEqual(stubs.read_text(), "filled in")

    def test_hook_sources_and_modules_supply_imports(self) -> None:
        guest.xex(self.folder, "_start: blr", name="helper", base=0x88000000, dll=True,
                  exports=["_start=7"])
        (self.folder / "hooks.cpp").write_text("PPC_FUNC(__imp__XamAvatarInitialize) {}\n")
        config = self.folder / "game_manifest.toml"
        config.write_text("""
            project = { name = "game", runtime = "xenolith", hook_sources = ["hooks.cpp"] }
            entrypoint.file_path = "default.xex"
            modules = [{ file_path = "helper.xex", guest_path = "helper.xex" }]
        """)
        self.assertEqual(missing(config), {"XamVoiceSubmitPacket", "XamShowGamerCardUI"})

    @only_native
    def test_stubs_for_the_rexglue_sdk(self) -> None:
        guest.xex(self.folder, "_start: bl XamShowGamerCardUI; b Helper", name="default",
                  imports=["Helper=helper.xex:7"])
        config = self.folder / "game_manifest.toml"
        config.write_text('project.name = "game"\n[entrypoint]\nfile_path = "default.xex"\n'
                          'out_directory_path = "generated/default"\n')
        self.assertEqual(missing(self.program.path, "--runtime", "rexglue"),
                         {"XamShowGamerCardUI", "helper.xex"})
        xenolith("stubs", config, "-o", self.folder / "stubs.cpp")
        config.write_text(config.read_text() + 'hook_sources = ["stubs.cpp"]\n')
        self.assertNotIn("lacks", xenolith("codegen", config).stderr)
        xenolith("analyze", config, "--html", self.folder / "page.html")
        self.assertIn('"error":[]', (self.folder / "page.html").read_text())
        sdk.write_project(self.folder, "stubs.cpp")
        result = sdk.play(sdk.build(self.folder, self.folder / "build"), self.folder, sdk.FATAL)
        self.assertIn("the import XamShowGamerCardUI is only a stub", result.stderr)
