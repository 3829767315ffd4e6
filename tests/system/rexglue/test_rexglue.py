"""runtime = "rexglue": the files, and their behaviour on the SDK that sdk.py gives."""
import pathlib
import shutil

from rexglue import sdk
from support import guest
from support.harness import CORPUS, TestCase, needs_corpus, xenolith
from support.snippets import FLAGS, framed, through_ctr

MODULE_BASE = 0x88000000
HOST_FUNCTIONS = ("show", "twice", "call_through_host", "call_on_thread", "is_locked", "peek")


def constant(register: str, value: object) -> str:
    return f"lis {register},({value})@h; ori {register},{register},({value})@l"


def scalar_sum(left: int, right: int) -> str:
    """Leaves the bits of the sum of two singles in r3."""
    return (f"{constant('r3', left)}; stw r3,-32(r1); lfs f1,-32(r1); {constant('r3', right)}; "
            "stw r3,-32(r1); lfs f2,-32(r1); fadds f1,f1,f2; stfs f1,-32(r1); lwz r3,-32(r1)")


def vector_sum(left: int, right: int) -> str:
    return (f"li r4,-32; {constant('r3', left)}; stw r3,-32(r1); lvx v1,r1,r4; "
            f"{constant('r3', right)}; stw r3,-32(r1); lvx v2,r1,r4; vaddfp v1,v1,v2; "
            "stvx v1,r1,r4; lwz r3,-32(r1)")


def via_host(function: str) -> str:
    return f"{constant('r3', function)}; bl call_through_host"


def store_after_the_module(distance: int) -> str:
    """Whether a reservation outlasts another thread's conditional store from the module."""
    return (f"addi r4,r1,80; lwarx r3,0,r4; addi r4,r4,{distance}; "
            f"{constant('r3', MODULE_BASE + 0x10100)}; bl call_on_thread; addi r4,r1,80; "
            "li r3,1; stwcx. r3,0,r4; beq 1f; li r3,0; 1: nop")


# One, and three quarters of its last place: to nearest the sum is one place up, toward zero not.
INEXACT = (0x3F800000, 0x33C00000)
DENORMALS = (1, 2)

# Each is code that leaves a word in r3, and the lines that it must print, that word being the last.
CASES = (
    ("li r3,5; bl twice", "10A"),
    (f"li r3,6; {through_ctr('twice')}", "10C"),
    ("li r3,1; hooked: addi r3,r3,1", "9"),
    (vector_sum(*DENORMALS), "0"),
    (scalar_sum(*DENORMALS), "3"),
    (f"mtfsfi 7,1; {vector_sum(*INEXACT)}", "3F800001"),
    (scalar_sum(*INEXACT), "3F800000"),
    (f"{vector_sum(*INEXACT)}; {via_host('round_in_callback')}; li r3,0", "3F800000", "0"),
    (f"{constant('r3', 'module_path')}; li r4,8; li r5,0; addi r6,r1,80; bl XexLoadImage; "
     f"{vector_sum(*INEXACT)}; {through_ctr(hex(MODULE_BASE + 0x10000))}", "3F800000"),
    (f"mtfsb1 5; {via_host('read_status')}; mtfsfi 7,0; li r3,0", "84000001", "0"),
    (f"vspltisw v0,0; mtvscr v0; {via_host('keep_denormals')}; {scalar_sum(*INEXACT)}",
     "3", "3F800001"),
    ("li r3,9; mtxer r3; li r3,0x55; mtvrsave r3; bl read_specials", "5E"),
    ("addi r4,r1,80; bl reserve; addi r4,r1,80; li r3,0x44; stwcx. r3,0,r4; lwz r3,80(r1)", "44"),
    (store_after_the_module(0), "0"),
    (store_after_the_module(128), "1"),
    ("lis r4,0x7FC8; li r3,0x123; stw r3,8(r4); lwz r3,12(r4)", "device 7FC80008 123", "7FC8000D"),
    ("lis r4,0x7FC8; ld r3,16(r4); std r3,24(r4); lbz r3,32(r4)",
     "device 7FC80018 7FC80011", "device 7FC8001C 7FC80015", "21"),
    ("li r3,0x66; stw r3,80(r1); eieio; lwz r3,80(r1)", "66"),
    ("li r3,0x33; stw r3,80(r1); addi r3,r1,88; addi r4,r1,80; li r5,4; bl guest_memcpy; "
     "lwz r3,88(r1)", "33"),
    ("li r3,1; twnei r3,0", "1"),
    ("mfmsr r5; mtmsrd r13,1; stw r5,80(r1); bl is_locked; lwz r5,80(r1); mtmsrd r5,1", "1"),
    ("bl is_locked", "0"),
    ("addi r3,r1,80; bl guest_setjmp; cmpwi r3,0; bne 1f; addi r3,r1,80; li r4,0x77; "
     "bl guest_longjmp; 1: nop", "77"),
)
# These depend on the stand-in: its clock stands still, and it acts as the SDK does on Windows.
STAND_IN_CASES = (
    ("mftb r3", "71C5"),
    ("lis r3,0xE000; li r4,5; stw r4,0(r3); bl peek", "1005"),
    ("lis r3,0xE001; vspltisw v1,6; stvx v1,0,r3; bl peek", "1006"),
    ("lis r3,0xE000; dcbz 0,r3; bl peek", "1000"),
    ("lis r3,0xD000; li r4,5; stw r4,0(r3); bl peek", "5"),
)


def title(cases: tuple[tuple[str, ...], ...], ending: str = "") -> str:
    steps = "\n".join(f"{case[0]}; bl show" for case in cases)
    return f"""
_start:            {framed(f"{steps}; {ending}")}
twice:             add r3,r3,r3; blr
round_in_callback: {framed(f"{scalar_sum(*INEXACT)}; bl show")}
keep_denormals:    {framed(f"{vector_sum(*DENORMALS)}; bl show")}
read_status:       mffs f1; stfd f1,-8(r1); lwz r3,-4(r1); {constant('r4', 0x84000003)}
                   and r3,r3,r4; b show
read_specials:     mfxer r3; andi. r3,r3,0x7F; mfvrsave r4; add r3,r3,r4; blr
reserve:           lwarx r3,0,r4; blr
guest_setjmp:      li r3,0; blr
guest_longjmp:     blr
guest_memcpy:      blr
show:              blr
call_through_host: blr
call_on_thread:    blr
is_locked:         blr
peek:              blr
.data
module_path:       .asciz "game:\\\\bin\\\\Extra Part.dll"
"""


def write_port(folder: pathlib.Path, source: str, project: str = "") -> pathlib.Path:
    """A ReXGlue project with one module. Returns its manifest."""
    program = guest.xex(folder, source, name="default",
                        imports=["unbound=other.dll:7"] * ("unbound" in source))
    (folder / "bin").mkdir(exist_ok=True)
    module = f"""
        exported: {scalar_sum(*INEXACT)}; blr
        .balign 256
        rewrite: lwarx r3,0,r4; stwcx. r3,0,r4; blr
        _start: li r3,1; blr
    """
    guest.xex(folder / "bin", module,
              name="Extra Part", base=MODULE_BASE, dll=True, exports=["exported", "rewrite"]
              ).path.replace(folder / "bin" / "Extra Part.dll")
    shutil.copy(sdk.HERE / "port.cpp", folder)
    sdk.write_project(folder, "port.cpp")
    names = "\n".join(f'{program[name]:#x} = {{ name = "{name}" }}' for name in HOST_FUNCTIONS)
    manifest = folder / "game_manifest.toml"
    manifest.write_text(f"""
        [project]
        name = "game"
        {project}
        [entrypoint]
        file_path = "default.xex"
        out_directory_path = "generated/default"
        setjmp_address = {program["guest_setjmp"]}
        longjmp_address = {program["guest_longjmp"]}
        rexcrt.memcpy = {program["guest_memcpy"]}
        midasm_hook = [{{ name = "AddSeven", address = {program["hooked"]}, registers = ["r3"] }}]
        [entrypoint.functions]
        {names}
        [[modules]]
        guest_path = 'bin\\Extra Part.dll'
        file_path = "bin/Extra Part.dll"
        out_directory_path = "generated/extra"
    """)
    return manifest


def printed(cases: tuple[tuple[str, ...], ...]) -> list[str]:
    return [line for case in cases for line in case[1:]]


class Files(TestCase):
    def generate(self, project: str = "", status: int = 0) -> str:
        manifest = write_port(self.folder, title(CASES), project)
        return xenolith("codegen", manifest, status=status).stderr

    def read(self, name: str) -> str:
        return (self.folder / "generated" / name).read_text()

    def test_the_files_have_the_names_that_ports_use(self) -> None:
        self.generate()
        shared = {"game_init.cpp", "game_register.cpp", "game_support.cpp", "game_recomp.0.cpp"}
        own = {"module_registry.cpp", "game_processor.cpp"}
        for folder, sources in (("default", shared | own), ("extra", shared)):
            listed = self.read(f"{folder}/sources.cmake")
            found = {path.name for path in (self.folder / "generated" / folder).glob("*.cpp")}
            self.assertEqual(found, sources)
            self.assertEqual([name for name in sources if name not in listed], [])
            self.assertIn("DECLARE_REX_FUNC(xstart);", self.read(f"{folder}/game_init.h"))

    def test_c_is_refused(self) -> None:
        self.assertIn("the ReXGlue SDK needs C++", self.generate('language = "c"', status=1))

    def test_a_build_script_of_the_ports_own_is_kept(self) -> None:
        (self.folder / "generated").mkdir()
        (self.folder / "generated" / "rexglue.cmake").write_text("# Ours\n")
        self.generate()
        self.assertEqual(self.read("rexglue.cmake"), "# Ours\n")


class OnTheSdk(TestCase):
    def run_port(self, project: str, ending: str, version: str, flags: str = "") -> str:
        """Checks the output, and returns the log."""
        cases = CASES if sdk.REAL else CASES + STAND_IN_CASES
        port = self.folder / "a port"
        port.mkdir()
        xenolith("codegen", write_port(port, title(cases, ending), project))
        flags += "" if sdk.REAL else " -DREX_PLATFORM_WIN32=1"
        program = sdk.build(port, self.folder / "build", flags=flags, version=version)
        result = sdk.play(program, port, status=sdk.FATAL)
        self.assertEqual(result.stdout.splitlines(), printed(cases))
        return result.stderr

    def test_an_open_build(self) -> None:
        log = self.run_port("", through_ctr("0x12345678"), "0.10.0")
        self.assertIn("the guest trapped", log)
        self.assertRegex(log, "unregistered .*0x12345678")

    def test_a_sealed_build(self) -> None:
        log = self.run_port('sealed = true\nhook_sources = ["port.cpp"]', "bl unbound",
                            "0.8.0", "-O1")
        self.assertIn("ordinal 7 of other.dll", log)

    @needs_corpus
    @sdk.needs_real
    def test_a_real_title_runs_with_every_register_flag(self) -> None:
        shutil.copy(CORPUS / "fakegame.xex", self.folder / "default.xex")
        config = self.folder / "game.toml"
        config.write_text('project_name = "game"\nfile_path = "default.xex"\n'
                          f'out_directory_path = "generated"\n{FLAGS}\n')
        xenolith("codegen", config)
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp")
        result = sdk.play(sdk.build(self.folder, self.folder / "build"), self.folder)
        self.assertEqual(result.stdout.strip(), "[XAPI RETURN VALUE] 0")
