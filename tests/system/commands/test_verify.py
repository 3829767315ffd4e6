"""`xenolith verify`, on the tool and on a copy whose addresses pass turns 0x1234 into 0x1235."""
import pathlib
import re
import shlex
import tempfile

from support import guest
from support.harness import BUILD, CORPUS, TestCase, needs_corpus, run
from support.running import guest_environment
from support.snippets import FLAGS, PADDING, framed
from translation.test_calls import CONVENTIONS

FAULTS = {
    "result": ("li r3,0x1234; blr", r"the return .*r3 is 0x0*1235 optimised and 0x0*1234 unopt"),
    "store": ("lis r4,0x5000; li r5,0x1234; stw r5,8(r4); li r5,0; blr",
              "the word at 0x50000008 is 0x00001235 optimised and 0x00001234 unoptimised"),
    "vector_store": ("clrrwi r4,r3,16; li r5,0x1234; vspltisb v0,7; stvlx v0,r4,r5; li r5,0; blr",
                     "the word at 0x....1234 is 0x..070707 optimised and 0x07070707"),
    "argument": (framed("li r6,0x1234; bl DbgPrint"), r"call of __imp__DbgPrint .*r6 is 0x0*1235"),
    "store_before_call": (
        framed("lis r31,0x5000; li r0,0x1234; stw r0,0(r31); bl DbgPrint; stw r31,0(r31)", (31,)),
        r"call of __imp__DbgPrint \(event 1\), the word at 0x50000000"),
    "branch": (framed("cmpwi r3,0x1234; bne 1f; bl DbgPrint; 1: nop"),
               "call of __imp__DbgPrint .*comes to the return instead"),
    "loop": ("li r3,0; 1: addi r3,r3,4; cmpwi r3,0x1234; bne 1b; li r3,0; blr",
             "goes on without end"),
    "callee": (f"{PADDING} li r7,0x1234; clrrwi r3,r3,2; stw r7,0(r3); li r7,0; blr",
               "0x00001235 optimised"),
    "caller": (framed("bl callee"), "0x00001235 optimised"),
    **{name: ("li r3,0x1230; 1: mflr r12; addi r3,r3,4; cmpwi r3,0x1234; beqlr; bl 1b; "
              "mtlr r12; blr", "does not arrive: it crashes")
       for name in ("recursion", "second_recursion")},
}

# Each does something that optimised code need not imitate.
LIBERTIES = {
    "reads_dead_stack": framed("bl 1f; lwz r3,-16(r1)")
    + f"; 1: {PADDING} std r31,-16(r1); li r31,1; ld r31,-16(r1); blr",
    "overwrites_its_save": framed(
        "li r31,240; stw r31,0(r3); lwz r4,0(r3); stdx r4,r1,r4", (31,)),
    "passes_scratch": framed("bl 1f; bl DbgPrint") + f"; 1: {PADDING} li r9,7; blr",
    "spills_scratch": framed("bl 1f; bl 2f") + f"; 1: {PADDING} li r10,7; blr; "
    "2: std r9,64(r1); std r10,72(r1); li r10,0; stw r10,0(r3); " + framed("bl DbgPrint"),
    "keeps_a_reservation": "lwarx r5,0,r3; stwcx. r4,0,r3; lwarx r5,0,r3; blr",
    "chains_floats": "fadd f1,f1,f2; fmul f1,f1,f3; vaddfp v1,v1,v2; vsubfp v1,v1,v3; "
    "stvx v1,0,r3; blr",
    "keeps_a_local": framed("stw r3,80(r1); bl 1f; lwz r3,80(r1)")
    + f"; 1: {PADDING} " + framed("bl DbgPrint"),
    "strays_into_a_frame": framed("addi r3,r1,80; li r4,-88; bl 1f")
    + f"; 1: {PADDING} li r5,1; stw r5,-8(r1); li r5,2; stwx r5,r3,r4; lwz r3,-8(r1); blr",
    "never_ends": "1: b 1b",
    "recurses": framed("bl recurses"),
}


def program_of(
    folder: pathlib.Path, routines: dict[str, str], name: str = "guest"
) -> guest.Program:
    source = "\n".join(f"{label}: {code}" for label, code in routines.items())
    return guest.xex(folder, source, name=name, entry="0", dll=True, exports=list(routines))


def share(report: str, label: str) -> tuple[int, int]:
    match = re.search(rf"^{label} +(\d+) of (\d+)", report, re.MULTILINE)
    assert match, report
    return int(match[1]), int(match[2])


class Verify(TestCase):
    cache: str

    @classmethod
    def setUpClass(cls) -> None:
        cache = tempfile.TemporaryDirectory(prefix="xenolith-é遊-")
        cls.addClassCleanup(cache.cleanup)
        cls.cache = cache.name

    def verify(self, *arguments: object, tool: str = "xenolith", status: int = 0) -> str:
        result = run(BUILD / tool, "verify", *arguments, status=status,
                     env=guest_environment() | {"XDG_CACHE_HOME": self.cache})
        return result.stdout + result.stderr

    def test_finds_each_effect_of_a_planted_fault(self) -> None:
        program = program_of(self.folder, {name: code for name, (code, _) in FAULTS.items()})
        report = self.verify(program.path, "-v", tool="xenolith_faulty", status=1)
        for name, (_, message) in FAULTS.items():
            with self.subTest(name):
                self.assertRegex(report, rf"sub_{program[name]:08X}, state \d+: .*{message}")
        self.assertEqual(share(report, "functions that differ")[0], len(FAULTS))
        self.assertEqual(share(self.verify(program.path), "functions that differ")[0], 0)

    def test_a_difference_can_be_repeated_and_bisected(self) -> None:
        routines = {name: FAULTS[name][0] for name in ("callee", "caller")}
        program = program_of(self.folder, routines, name="it's a gäme")
        callee, caller = (f"{program[name]:08X}" for name in routines)
        report = self.verify(program.path, f"sub_{caller}", tool="xenolith_faulty", status=1)
        self.assertIn(f"functions that ran: {caller} {callee}\n", report)
        repeat = shlex.split(re.findall("to repeat: xenolith verify (.*)", report)[0])
        for passes, status in (("-slots", 1), ("-addresses", 0), (f"-addresses@{caller}", 1),
                               (f"-addresses@{callee}", 0)):
            self.verify(*repeat, f"--passes={passes}", tool="xenolith_faulty", status=status)

    def test_what_is_not_promised_is_no_difference(self) -> None:
        program = program_of(self.folder, LIBERTIES)
        report = self.verify(program.path, "-v")
        self.assertRegex(report, f"{program['reads_dead_stack']:08X}, .*uninitialised stack")
        for name in ("never_ends", "recurses"):
            self.assertIn(f"sub_{program[name]:08X}: not compared", report)

    def test_shares_count_only_what_ran(self) -> None:
        program = program_of(self.folder, {
            "half": "cmpw r3,r3; beqlr; li r3,1; blr", "endless": "nop; 1: b 1b",
            "calls_out": "bl DbgPrint; 1: b 1b", "outside": "blr",
        })
        report = self.verify(program.path, f"{program['half']:X}-{program['calls_out']:X}")
        self.assertEqual(share(report, "functions compared to a return or a call out"), (2, 3))
        self.assertEqual(share(report, "functions compared to a return"), (1, 3))
        self.assertEqual(share(report, "instructions executed and compared"), (3, 8))

    def test_calls_outside_the_convention_in_each_kind_of_build(self) -> None:
        codes = dict.fromkeys(example.code for example in CONVENTIONS)
        routines = {f"routine{number}": code for number, code in enumerate(codes)}
        program = program_of(self.folder, {"hooked": FAULTS["result"][0], **routines})
        hook = (f"[[midasm_hook]]\nname = 'Hook'\naddress = {program['hooked'] + 4}\n"
                "registers = ['r3']\nreturn_on_true = true\n")
        config = self.folder / "game.toml"
        for settings in ("", FLAGS, "sealed = true"):
            config.write_text("[main]\nfile_path = 'guest.xex'\nout_directory_path = 'out'\n"
                              f"{settings}\n{hook}")
            self.verify(config)
        self.assertRegex(self.verify(config, "-O1", f"{program['hooked']:X}",
                                     tool="xenolith_faulty", status=1), "the hook at .*r3 is")

    def test_bad_requests(self) -> None:
        path = program_of(self.folder, {"only": "nop; blr"}).path
        self.assertIn("no function to verify", self.verify(path, "82010004", status=1))
        self.assertIn("outside the image", self.verify(path, "1000-2000", status=1))
        for option in ("nothing", "82010000-x", "--states=0", "--state=-1", "-O7", "--passes=-no"):
            self.verify(path, option, status=2)

    @needs_corpus
    def test_small_programs_of_the_corpus(self) -> None:
        for name in ("fakegame", "hiddriver", "xdk3529-dll-debug"):
            report = self.verify(CORPUS / f"{name}.xex")
            compared, count = share(report, "functions compared to a return or a call out")
            self.assertGreaterEqual(compared, 0.9 * count)
