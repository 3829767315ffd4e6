"""Scalar floating point. Expected values are from the architecture manual or a console."""
import dataclasses
import random
import struct
from typing import Iterator, Mapping

from support import batch, harness
from support.batch import Build, Case, Example, State
from support.harness import ROOT, run
from support.platforms import ARM64, NATIVE, NATIVE_GCC

NEAREST, TO_ZERO, UP, DOWN = range(4)
FX, FEX, VX, OX, UX, ZX, XX, VXSNAN, VXISI, VXIDI, VXZDZ, VXIMZ, VXVC, FR, FI = (
    1 << 31 - bit for bit in range(15)
)
CLASS, LESS, GREATER, EQUAL, UNORDERED = (1 << 31 - bit for bit in range(15, 20))
VXSOFT, VXSQRT, VXCVI, VE, OE, UE, ZE, XE = (1 << 31 - bit for bit in range(21, 29))

SIGN = 1 << 63
INFINITY = 0x7FF0000000000000
NAN = 0x7FF8000000000000
SIGNALLING = 0x7FF4000000000000
MFFS = 0xFFF80000 << 32
DATA = 0x1000
SEED, ROUTINES = 1, 80


def bits(value: float) -> int:
    return int.from_bytes(struct.pack(">d", value), "big")


def words(*values: int) -> dict[int, bytes]:
    return {DATA: struct.pack(f">{len(values)}I", *values)}


def example(code: str, start: Mapping[str, float], **end: float) -> Example:
    """An int stands for a register's bits and a float for its value."""

    def state(registers: Mapping[str, float]) -> State:
        return State({
            name: value if isinstance(value, int) else bits(value)
            for name, value in registers.items()
        })

    return Example(code, f"{code}; blr", state(start), state(end))


def on_singles(code: str, operands: tuple[int, ...], result: int, rounding: int = 0) -> Example:
    """Loads f1, f2 and so on with lfs, and stores f0 with stfs."""
    loads = "".join(f"lfs f{i + 1},{DATA + 4 * i}(0);" for i in range(len(operands)))
    return Example(
        code, f"{loads} {code}; stfs f0,{DATA}(0); blr",
        State({"fpscr": rounding}, words(*operands)), State({}, words(result)),
    )


def estimates() -> Iterator[Example]:
    yield example("fres f0,f1", {"f1": 1.0}, f0=0x3FEFE00000000000)
    yield example("frsqrte f0,f1", {"f1": 1.0}, f0=0x3FEF100000000000)
    yield example("frsqrte f0,f1", {"f1": -1.0}, f0=NAN)
    yield on_singles("fres f0,f1", (0x3F800000,), 0x3F7F0000)
    yield on_singles("frsqrte f0,f1", (0x40800000,), 0x3EF88000)
    yield on_singles("fres f0,f1", (0x80000000,), 0xFF800000)


def conversions() -> Iterator[Example]:
    lowest_word = 0xFFFFFFFF80000000
    for value, result in (
        (INFINITY, 0x7FFFFFFF), (SIGN | INFINITY, lowest_word), (NAN, lowest_word),
        (bits(-1.0), 2**64 - 1), (bits(2.0**31), 0x7FFFFFFF), (bits(-2.0**31 - 1), lowest_word),
    ):
        yield example("fctiwz f0,f1", {"f1": value}, f0=result)
    for value, result in ((INFINITY, SIGN - 1), (NAN, SIGN), (bits(2.0**63), SIGN - 1)):
        yield example("fctidz f0,f1", {"f1": value}, f0=result)
    for rounding, up, down in ((NEAREST, 2, -2), (TO_ZERO, 2, -2), (UP, 3, -2), (DOWN, 2, -3)):
        start = {"f1": 2.5, "f2": -2.5, "fpscr": rounding}
        yield example("fctiw f0,f1; fctid f3,f2", start, f0=up, f3=down % 2**64)
    yield example("fctiw f0,f1", {"f1": 2.0**31 - 0.5}, f0=0x7FFFFFFF)
    yield example("fcfid f0,f1", {"f1": 2**53 + 1, "fpscr": UP}, f0=2.0**53 + 2)


def nans() -> Iterator[Example]:
    first, second, third = SIGNALLING | 1 << 40, NAN | 2 << 40, SIGN | NAN | 3 << 40
    yield example("fsub f0,f1,f1", {"f1": INFINITY}, f0=NAN)
    for code in ("fmadd", "fnmadd", "fnmsubs"):
        code += " f0,f1,f3,f2"
        yield example(code, {"f1": first, "f2": second, "f3": third}, f0=first | NAN)
        yield example(code, {"f1": 1.0, "f2": second, "f3": first}, f0=second)
        yield example(code, {"f1": 1.0, "f2": 1.0, "f3": third}, f0=third)
    yield example("fsel f0,f1,f2,f3", {"f1": NAN, "f2": 1.0, "f3": 2.0}, f0=2.0)
    yield example("fcmpu cr0,f1,f2", {"f1": NAN}, cr=0x10000000)
    for word in (0x7F800001, 0xFFC00001, 0x00000001, 0x807FFFFF):
        yield on_singles("fmr f0,f1", (word,), word)
    yield on_singles("frsp f0,f1", (0x7F800001,), 0x7FC00001)
    # A NaN born in the middle of a chain, whose sign later steps must keep or flip.
    chain = "fsubs f0,f1,f1; fmuls f0,f0,f2; fnmadds f0,f2,f2,f0"
    yield on_singles(chain, (0x7F800000, 0x3F800000), 0x7FC00000)
    yield on_singles(f"{chain}; fneg f0,f0; fadds f0,f2,f0", (0x7F800000, 0x3F800000), 0xFFC00000)


def single_roundings() -> Iterator[Example]:
    start = {"f1": 0x3FF0000002000000, "f3": 0xBFF0000004000000}
    yield example("fmadd f4,f1,f1,f3", start, f4=0x3C90000000000000)
    yield example("fmul f4,f1,f1; fadd f4,f4,f3", start, f4=0)
    yield on_singles("fmadds f0,f1,f1,f2", (0x3F800800, 0xBF801000), 0x33800000)
    yield on_singles("fmuls f0,f1,f1; fadds f0,f0,f2", (0x3F800800, 0xBF801000), 0)
    yield example("fnmsub f0,f1,f1,f1", {"f1": 1.0}, f0=-0.0)
    # Each is just above halfway between two singles, but exactly halfway as a double.
    yield example("fadds f0,f1,f2", {"f1": 1 + 2.0**-24, "f2": 2.0**-80}, f0=1 + 2.0**-23)
    yield on_singles("fmadds f0,f1,f1,f2", (0x3F800800, 0x17800000), 0x3F801001)
    yield example(f"stfs f1,{DATA}(0); lwz r3,{DATA}(0)", {"f1": 2 - 2.0**-40}, r3=0x3FFFFFFF)


def modes() -> Iterator[Example]:
    one, small = 0x3F800000, 0x30000000
    for rounding, step in ((NEAREST, 0), (TO_ZERO, 0), (UP, 1), (DOWN, 0)):
        yield on_singles("fadds f0,f1,f2", (one, small), one + step, rounding)
        yield on_singles("fnmadds f0,f1,f1,f2", (one, small), 0xBF800000 + step, rounding)
        constants = (
            "lis r3,0x3F80; stw r3,-8(r1); lfs f1,-8(r1); lis r3,0x3000; stw r3,-4(r1);"
            "lfs f2,-4(r1); fadds f0,f1,f2"
        )
        yield example(constants, {"fpscr": rounding}, f0=1 + step * 2.0**-23)
    start = {"f1": 1.0, "f2": 2.0**-60}
    around = "fadd f3,f1,f2; mtfsfi 7,2; fadd f4,f1,f2; mtfsb0 30; fadd f5,f1,f2"
    yield example(around, start, f3=1.0, f4=1 + 2.0**-52, f5=1.0)
    yield example("vaddfp v0,v1,v2", {"v1": one, "v2": small, "fpscr": UP}, v0=one)
    # Scalar code keeps denormals and vector code flushes them, across labels and calls.
    denormals = {"f1": 1, "v1": 1}
    for code in (
        "vaddfp v0,v1,v1; fadd f0,f1,f1; vaddfp v2,v1,v1; fadd f2,f1,f1",
        "li r3,2; mtctr r3; 1: fmr f2,f0; vor v2,v0,v0; fadd f0,f1,f1; vaddfp v0,v1,v1; bdnz 1b",
        "mflr r12; fadd f0,f1,f1; bl 1f; fadd f2,f1,f1; vaddfp v2,v1,v1; mtlr r12; blr;"
        "1: vaddfp v0,v1,v1",
    ):
        yield example(code, denormals, f0=2, f2=2, v0=0, v2=0)
    yield example("vaddfp v0,v1,v1; fcmpu cr0,f1,f0", denormals, cr=0x40000000)
    code = "fcmpu cr0,f0,f1; blt 1f; fneg f2,f1; 1: vaddfp v0,v1,v1"
    yield example(code, denormals, cr=0x80000000)
    yield example(
        f"vaddfp v0,v1,v1; li r3,1; stw r3,{DATA}(0); lfs f0,{DATA}(0)", denormals, f0=2.0**-149
    )


def status_instructions() -> Iterator[Example]:
    yield example("mffs f0", {"fpscr": XX | DOWN}, f0=MFFS | XX | DOWN)
    yield example("mtfsf 0x01,f1", {"f1": 2**32 - 1, "fpscr": ZX}, fpscr=ZX | 11)
    yield example("mtfsf 0x80,f1", {"f1": 2**32 - 1, "fpscr": UP}, fpscr=FX | OX | UP)
    yield example("mtfsfi 1,4", {"fpscr": XX | ZE}, fpscr=FEX | ZX | ZE)
    yield example("mtfsb1. 21", {}, fpscr=FX | VX | VXSOFT, cr=0x0A000000)
    yield example("mtfsb1 1; mtfsb1 2", {}, fpscr=0)
    yield example("mtfsb0 7", {"fpscr": FX | VXSNAN}, fpscr=FX)
    yield example("mcrfs 7,3", {"fpscr": VXVC | FR | CLASS}, cr=0xD, fpscr=FR | CLASS)
    yield example("mcrfs 0,0", {"fpscr": FX | OX | VXCVI}, cr=0xB0000000, fpscr=VX | VXCVI)
    yield example("fmr. f0,f1", {"fpscr": FX | OX}, cr=0x09000000)


def status_bits() -> Iterator[Example]:
    invalid = FX | VX | CLASS | UNORDERED
    for code, first, second, status in (
        ("fadd f0,f1,f2", 1.0, 1.0, GREATER),
        ("fsub f0,f1,f2", -0.0, 0.0, CLASS | EQUAL),
        ("fdiv f0,f1,f2", 1.0, 3.0, FX | XX | FI | GREATER),
        ("fdivs f0,f1,f2", -1.0, 3.0, FX | XX | FR | FI | LESS),
        ("fdiv f0,f1,f2", 1.0, 0.0, FX | ZX | GREATER | UNORDERED),
        ("fmuls f0,f1,f2", 2.0**-100, 2.0**-40, CLASS | GREATER),
        ("fmuls f0,f1,f2", 2.0**-100, 2.0**-100, FX | UX | XX | FI | EQUAL),
        ("fmul f0,f1,f2", 2.0**1000, 2.0**1000, FX | OX | XX | FR | FI | GREATER | UNORDERED),
        ("frsp f0,f1", 2.0**-126 - 2.0**-160, 0.0, FX | UX | XX | FR | FI | GREATER),
        ("fadd f0,f1,f2", SIGNALLING, 1.0, invalid | VXSNAN),
        ("fadd f0,f1,f2", NAN, 1.0, CLASS | UNORDERED),
        ("fsub f0,f1,f2", INFINITY, INFINITY, invalid | VXISI),
        ("fdiv f0,f1,f2", INFINITY, INFINITY, invalid | VXIDI),
        ("fdiv f0,f1,f2", 0.0, 0.0, invalid | VXZDZ),
        ("fmul f0,f1,f2", INFINITY, 0.0, invalid | VXIMZ),
        ("fsqrt f0,f1", -1.0, 0.0, invalid | VXSQRT),
        ("fctiwz f0,f1", 2.0**31, 0.0, FX | VX | VXCVI),
        ("fcmpu cr0,f1,f2", 1.0, 2.0, LESS),
        ("fcmpu cr0,f1,f2", NAN, 2.0, UNORDERED),
        ("fcmpo cr0,f1,f2", NAN, 2.0, FX | VX | VXVC | UNORDERED),
    ):
        yield example(f"{code}; mffs f3", {"f1": first, "f2": second}, f3=MFFS | status)
    # FX tells of a new exception, and FEX of an enabled one.
    start = {"f1": 1.0, "fpscr": ZX | ZE}
    yield example("fdiv. f0,f1,f2", start, cr=0x04000000)
    # In a large program, a function that never looks at FPSCR still leaves its sticky bits there.
    yield example(".rept 30001; nop; .endr", {})
    for code, sticky in (
        ("fdiv f0,f1,f2", FX | ZX), ("fadd f0,f1,f1", 0), ("fdiv f0,f1,f3", FX | XX),
        ("fdiv f0,f1,f2; stfd f0,0(r1); vaddfp v0,v1,v2", FX | ZX),
        ("vaddfp v0,v1,v2; stvx v0,0,r1; fadd f0,f1,f1", 0),
    ):
        start = {"f1": 1.0, "f3": 3.0, "v1": 0x3F800000, "v2": 0x30000000}
        yield example(code, start, fpscr=sticky)


def examples() -> list[Example]:
    return [
        *estimates(), *conversions(), *nans(), *single_roundings(), *modes(),
        *status_instructions(), *status_bits(),
    ]


class Instructions(harness.TestCase):
    def test_with_clang(self) -> None:
        batch.check(self.folder, examples(), Build(flags=("-O3", "-ffp-contract=fast", *batch.V3)))

    def test_with_gcc_at_baseline(self) -> None:
        batch.check(self.folder, examples(), Build(batch.GCC, ("-O2", *batch.BASELINE), "c"))

    @harness.extended
    def test_on_arm64(self) -> None:
        batch.check(self.folder, examples(), Build(ARM64, ("-O2",)))


EDGE_SINGLES = (
    0, 1, 0x007FFFFF, 0x00800000, 0x3F800000, 0x3F800001, 0x40490FDB, 0x4F000000, 0x7F7FFFFF,
    0x7F800000, 0x7F800123, 0x7FC00456,
)
EDGE_DOUBLES = (0, 1, bits(1.0), bits(0.1), bits(2.0**-140), INFINITY, SIGNALLING | 5, NAN | 2**40,
                bits(2.0**200))
OPERAND_COUNTS = {
    **dict.fromkeys("fmr fneg fabs fnabs frsp fres frsqrte fsqrts fsqrt fctiw fcfid".split(), 1),
    **dict.fromkeys("fadd fsub fmul fdiv fdivs".split(), 2),
    **dict.fromkeys("fmadd fnmsub fsel fmsubs fnmadds".split(), 3),
}
COMMON_COUNTS = {"fneg": 1, "fadds": 2, "fsubs": 2, "fmuls": 2, "fmadds": 3, "fnmsubs": 3}


def random_step(choose: random.Random) -> str:
    def registers(count: int) -> str:
        return ",".join(f"f{choose.randint(1, 6)}" for _ in range(count))

    def operation(counts: Mapping[str, int]) -> str:
        name = choose.choice(list(counts))
        return f"{name} {registers(counts[name] + 1)}"

    place = f"{DATA + 4 * choose.randrange(8)}(0)"
    return choose.choices([
        operation(COMMON_COUNTS), operation(OPERAND_COUNTS), f"lfs {registers(1)},{place}",
        f"stfs {registers(1)},{place}", "vaddfp v1,v1,v2", f"mtfsfi 7,{choose.randrange(4)}",
        f"fcmpu cr0,{registers(2)}; blt 1f; {operation(COMMON_COUNTS)}; 1:", "bl 9f",
    ], [20, 6, 4, 2, 1, 0.3, 1, 0.5])[0]


def random_cases(choose: random.Random) -> Iterator[Case]:
    """One routine: a loop of chains, some of whose operands are known singles."""
    loads = [f"lfs f{i},{DATA + 4 * i}(0)" for i in range(choose.randint(1, 4), 7)]
    code = "; ".join([
        "mflr r12; li r3,2; mtctr r3", *loads, "2:", *(random_step(choose) for _ in range(14)),
        "bdnz 2b" if choose.random() < 0.3 else "", "mtlr r12; blr",
        "9: fmuls f1,f2,f3; vmaddfp v1,v1,v2,v2; blr",
    ])
    for _ in range(50):
        singles = [choose.choice(EDGE_SINGLES) | choose.getrandbits(1) << 31 for _ in range(8)]
        start = {f"f{i}": choose.choice(EDGE_DOUBLES) | choose.choice((0, SIGN)) for i in (1, 2, 3)}
        start |= {"fpscr": choose.randrange(4), "v1": singles[0], "v2": singles[1]}
        read = ["v1", "cr", *(f"f{i}" for i in range(1, 7))]
        yield Case(code, State(start, words(*singles)), read, {DATA: 32})


class Chains(harness.TestCase):
    def test_optimised_code_agrees_with_the_integer_model(self) -> None:
        choose = random.Random(SEED)
        cases = [case for _ in range(ROUTINES) for case in random_cases(choose)]
        # Reading FPSCR makes a function use the model.
        modelled = [dataclasses.replace(case, code=f"mffs f0; {case.code}") for case in cases]
        plain = Build(flags=("-O0",), options=["--passes=none"])
        ends = batch.run_cases(self.folder / "model", modelled, plain)
        chains = [
            Example(str(case.code), case.code, case.start, end) for case, end in zip(cases, ends)
        ]
        batch.check(self.folder / "clang", chains, Build(flags=("-O3", *batch.V3)))
        batch.check(self.folder / "gcc", chains, Build(batch.GCC, ("-O2", *batch.BASELINE)))


class Helpers(harness.TestCase):
    def check_forms(self, build: Build, rounds: int, *launcher: str) -> None:
        program = build.link(self.folder, batch.HOSTS / "float_forms.c")
        self.assertRegex(run(*launcher, *program, rounds).stdout, r"^[1-9]\d+ checks, 0 failures")

    def check_modes(self, build: Build) -> None:
        program = build.link(self.folder, batch.HOSTS / "fpscr_members.cpp")
        self.assertEqual(run(*program).stdout.splitlines(), [
            f"rounding {UP}, NJ 1", "vector: flushes, nearest", "scalar: keeps, up",
            "stored: keeps, nearest", "forced: flushes, nearest", "zeroed: keeps, nearest",
        ])

    def test_the_host_unit_and_the_integer_model_agree(self) -> None:
        baseline = Build(batch.GCC, ("-O1", *batch.BASELINE), "c")
        without_fma = ["qemu-x86_64", "-cpu", "qemu64"] * batch.ON_X86
        self.check_forms(Build(), 200000)
        self.check_forms(baseline, 200000)
        self.check_forms(dataclasses.replace(baseline, platform=NATIVE_GCC), 5000, *without_fma)

    def test_a_port_can_switch_modes(self) -> None:
        self.check_modes(Build())

    @harness.extended
    def test_forms_and_modes_on_arm64(self) -> None:
        self.check_forms(Build(ARM64, ("-O1",)), 10000)
        self.check_modes(Build(ARM64, ("-O2",)))

    def test_fast_math_is_refused(self) -> None:
        header = ROOT / "runtime" / "include" / "xenolith" / "float.h"
        result = run(*batch.CLANG.cxx, "-xc++", "-fsyntax-only", "-ffast-math", header, status=1)
        self.assertIn("without -ffast-math", result.stderr)

    def test_rare_calls_keep_the_upper_halves_of_wide_registers(self) -> None:
        assembly = run(*Build(NATIVE).command(), "-I", ROOT / "runtime" / "include", "-S",
                       "-o", "-", ROOT / "runtime" / "support" / "float.c").stdout
        self.assertIn("xl_evaluate_slowly", assembly)
        self.assertNotIn("vzeroupper", assembly)
