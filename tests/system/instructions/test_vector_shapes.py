"""Runs of vector instructions, whose cheaper forms must give the same bits as the plain ones."""
import itertools
from typing import Iterator

from instructions.test_vector_unit import (
    EDGES, NJ, ONE, SIGN, SMALLEST, dot_product, example, random_float, vector, vmx128,
)
from support import batch, harness
from support.batch import Build, Case, Example, State
from support.platforms import ARM64
from support.samples import ROUNDS, SEED, Sampler

MEMORY, VECTORS = 0x2000, 4
REGISTERS = range(1, 9)
# Times the first, the second is just below the smallest normal number, to which x86 rounds it.
BELOW_SMALLEST = ONE - 2, SMALLEST + 1


def instructions(chance: Sampler) -> list[str]:
    d, a, b, c = (chance.choice(REGISTERS) for _ in range(4))
    place = f"{chance.choice([3, 4])},{chance.choice([5, 6])}"
    dot = chance.choice(["vmsum3fp", "vmsum4fp"])
    estimate = chance.choice(["vrefp", "vrsqrtefp"])
    return chance.choice([
        [f"{chance.choice(['vmaddfp', 'vnmsubfp'])} {d},{a},{b},{c}"],
        [vmx128("vmulfp", d, a, b), f"vmaddfp {d},{c},{b},{d}"],
        [vmx128("vmulfp", d, a, b), vmx128("vmulfp", d, d, c)],
        [f"{chance.choice(['vaddfp', 'vsubfp', 'vmaxfp', 'vminfp', 'vcmpgtfp'])} {d},{a},{b}"],
        [vmx128(dot, d, a, b)],
        [f"lvx {a},{place}", vmx128(dot, d, a, b)],
        [vmx128(dot, d, a, a), f"{estimate} {c},{d}"],
        [f"vspltw {d},{a},{b % 4}", f"{estimate} {c},{d}"],
        [f"vperm {d},{a},{a},{b}"],
        [f"lvx {d},{place}"],
        [f"stvx {a},{place}"],
        [f"vspltw {d},{a},{b % 4}", f"stvewx {d},3,7"],
        chance.choice([["fadds 1,1,1"], ["mtvscr 9"], ["stw 5,4(4)"], [f"stvlx {a},3,7"]]),
    ])


def random_vector(chance: Sampler, kind: int) -> int:
    def word() -> int:
        ordinary = random_float(chance, 0, 2)
        rare = chance.choice([ordinary, chance.choice([0, SIGN]), chance.choice(BELOW_SMALLEST),
                              chance.choice(EDGES)][:kind + 1])
        return chance.choice([ordinary, rare, rare])
    return vector(word(), word(), word(), word())


def runs(chance: Sampler) -> Iterator[Case]:
    for _ in range(12 * ROUNDS):
        lines = [line for _ in range(chance.choice([3, 8])) for line in instructions(chance)]
        for kind in list(range(4)) * 15:
            start = {f"v{number}": random_vector(chance, kind) for number in REGISTERS}
            start.update(r3=MEMORY, r4=MEMORY + chance.choice([0, 32]), r5=16, r6=0, r7=5,
                         v9=chance.choice([NJ, 0]), vscr=chance.choice([NJ, NJ, 0]))
            memory = b"".join(random_vector(chance, kind).to_bytes(16, "big")
                              for _ in range(VECTORS))
            yield Case("; ".join([*lines, "blr"]), State(start, {MEMORY: memory}),
                       [f"v{number}" for number in REGISTERS], {MEMORY: len(memory)})


def squares_and_pairs(chance: Sampler) -> Iterator[Example]:
    """Large sums and sums of zeros, beside ordinary ones."""
    code = "; ".join([vmx128("vmsum3fp", 4, 1, 1), vmx128("vmsum4fp", 5, 1, 1),
                      vmx128("vmsum4fp", 6, 1, 2), vmx128("vmsum4fp", 7, 3, 2)])
    for exponent, spread in itertools.product((0, -47, -64, 61), (0, 1, 16)):
        pools = [[0, SIGN], EDGES, [ONE + 0x7FFFFF, ONE + 0x600000], [SIGN | ONE + 0x7FFFFF]]
        for _ in range(50 * ROUNDS):
            a, b, c = (
                [chance.choice(pool) if pool else random_float(chance, exponent, spread)
                 for _ in range(4)]
                for pool in chance.choices([*pools, [], [], []], k=3)
            )
            flushes = chance.random() < 0.8
            results = {"v4": (a[:3], a[:3]), "v5": (a, a), "v6": (a, b), "v7": (c, b)}
            yield example(
                code, {"v1": vector(*a), "v2": vector(*b), "v3": vector(*c), "vscr": NJ * flushes},
                **{name: vector(dot_product(*pair, flushes)) for name, pair in results.items()},
            )


def hidden_flushes() -> Iterator[Example]:
    """A product that the console flushes leaves no trace in the rest of its chain."""
    start = {"v1": vector(ONE - 2, ONE - 2 | SIGN, 0, 0), "v2": vector(SMALLEST + 1),
             "v3": vector(0x7E800000)}
    product = vmx128("vmulfp", 4, 1, 2)
    yield example(f"{product}; {vmx128('vmulfp', 4, 4, 3)}", start, v4=vector(0, SIGN, 0, 0))
    yield example(f"{product}; vcmpgtfp 4,4,5", start, v4=0)
    yield example(f"{product}; vaddfp 4,4,5; {vmx128('vmsum4fp', 4, 4, 3)}",
                  {**start, "v1": vector(ONE - 2)}, v4=0)


class VectorShapes(harness.TestCase):
    def check(self, build: Build) -> None:
        chance = Sampler(SEED)
        cases = list(runs(chance))
        plain = Build(flags=("-O0", *batch.V3), options=("--passes=none",))
        batch.check(self.folder / "shaped", [
            *(Example(str(case.code), case.code, case.start, end)
              for case, end in zip(cases, batch.run_cases(self.folder / "plain", cases, plain))),
            *squares_and_pairs(chance), *hidden_flushes(),
        ], build)

    def test_by_default(self) -> None:
        self.check(Build())

    @harness.extended
    def test_with_gcc_at_baseline(self) -> None:
        self.check(Build(batch.GCC, ("-O1", *batch.BASELINE), "c"))

    @harness.extended
    def test_on_arm64(self) -> None:
        self.check(Build(ARM64, ("-O1",), "c"))
