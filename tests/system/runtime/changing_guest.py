"""A title that changes its own code, for the tests of both runtimes."""
import pathlib

from support import batch, guest
from support.image_bytes import words

SOURCE = pathlib.Path(__file__).parent / "changed_code" / "guest.c"
# GCC stores the return address in its caller's frame, which the SDK does not give a thread.
EXECUTABLE = """
_start: mflr r12; stw r12,-8(r1); stwu r1,-96(r1); bl main
    addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr
.globl answer, answer_code, neighbour, choose, cases, spin_code, stub
answer:
answer_code: li r3,1; blr
neighbour: .long 0
choose: cmplwi r3,2; bgt 3f
    lis r12,cases@ha; addi r12,r12,cases@l; slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0; bctr
cases: .long 1f, 2f, 3f
1:  li r3,1; blr
2:  li r3,2; blr
3:  li r3,3; blr
spin_code: b spin_code; blr
stub: lis r11,answer@ha; addi r11,r11,answer@l; mtctr r11; bctr
"""
MODULE = """
.globl answer, patch
_start: li r3,1; blr
answer: li r3,1; blr
patch: mflr r12; stw r12,-8(r1); stwu r1,-96(r1)
    stw r3,0(r4); icbi 0,r4; mtctr r4; stw r4,80(r1); bctrl
    lwz r4,80(r1); lis r0,0x3860; ori r0,r0,1; stw r0,0(r4)
    addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr
"""
# What the scenario that changes no instruction prints: 1 + 1 + 40 + PAGE_READWRITE.
UNCHANGED = "1\n46\n"

# Only x86-64 traps the store itself, and so sees a change that is undone at once.
UNDONE = "m" * batch.ON_X86


def build(
    folder: pathlib.Path, settings: str, scenario: str = "*__imp_ExLoadedCommandLine"
) -> tuple[pathlib.Path, dict[str, int]]:
    """Returns the manifest, and the address that each scenario changes. `scenario` is C."""
    module = guest.xex(folder, MODULE, name="module", base=0x88000000, dll=True,
                       exports=["answer", "patch"])
    program = guest.xex(folder, EXECUTABLE, c=SOURCE.read_text(), name="default", c_flags=[
        f"-DSCENARIO={scenario}",
        f"-DMODULE_ANSWER={module['answer']}", f"-DMODULE_PATCH={module['patch']}"])
    (folder / "patch").write_bytes(words(0x38600002))
    manifest = folder / "game_manifest.toml"
    manifest.write_text(
        f'[project]\nname = "game"\n{settings}\n[entrypoint]\nfile_path = "default.xex"\n'
        '[[modules]]\nfile_path = "module.xex"\nguest_path = "module.xex"\n')
    return manifest, dict.fromkeys("abcdghkm", program["answer"]) | {
        "e": program["cases"], "f": module["answer"], "i": program["spin_code"],
        "n": program["spin_code"],
        "j": program["answer"] & ~0xFFF, "l": program["stub"] + 4}
