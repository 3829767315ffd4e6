"""The recorded instruction cases of ../shared/vectors, most of them from a console."""
import functools
import gzip
import json
import struct
from typing import Any, Mapping, Optional

from support import batch, harness
from support.batch import Build, Example, State
from support.platforms import ARM64

BLR = 0x4E800020
UNTOUCHED = (0x10010000, 0x20000000)  # Where aligned lvrx and stvrx cases point
INPUTS, OUTPUTS = 0x1000, 0x2000


def state(registers: Mapping[str, str], memory: Mapping[str, str]) -> State:
    return State(
        {name: int(value, 16) for name, value in registers.items()},
        {int(start, 16): bytes.fromhex(data) for start, data in memory.items()},
    )


def example_from(row: Mapping[str, Any]) -> Example:
    return Example(
        f"{row['name']} ({'; '.join(row['asm'][:-1])})",
        tuple(int(word, 16) for word in row["words"]),
        state(row["in"], row["mem_in"]), state(row["out"], row["mem_out"]),
    )


@functools.lru_cache(maxsize=None)
def recorded() -> list[Example]:
    examples = []
    for path in sorted((harness.SHARED / "vectors").glob("*.jsonl*")):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        rows = map(json.loads, data.splitlines())
        examples += [example_from(row) for row in rows if row.get("note") != "wrong"]
    return examples


def sample(per_routine: int) -> list[Example]:
    """Some cases of each routine that has several, and one in five of the other routines."""
    groups: dict[batch.Code, list[Example]] = {}
    for example in recorded():
        groups.setdefault(example.code, []).append(example)
    return [
        example
        for index, group in enumerate(groups.values()) if len(group) > 5 or index % 5 == 0
        for example in group[index % len(group) % 7::-(-len(group) // per_routine)]
    ]


def as_single(bits: int) -> Optional[int]:
    """The word from which lfs makes this double, for zeros, normal singles and NaNs."""
    exponent = bits >> 52 & 0x7FF
    fits = bits % 2**29 == 0 and (896 < exponent < 1151 or exponent == 0x7FF or bits % 2**63 == 0)
    return bits >> 62 << 30 | bits >> 29 & 0x3FFFFFFF if fits else None


def load(name: str, value: int) -> tuple[bytes, str]:
    """The bytes that give a register its value, and the instruction that loads them from r31."""
    if name[0] == "v":
        return value.to_bytes(16, "big"), f"lvx {name},0,r31"
    single = as_single(value) if name[0] == "f" else None
    if single is not None:
        return struct.pack(">I", single), f"lfs {name},0(r31)"
    return struct.pack(">Q", value), f"{'lfd' if name[0] == 'f' else 'ld'} {name},0(r31)"


def constant(name: str, value: int) -> str:
    def build_doubleword(register: str, data: bytes) -> str:
        parts = struct.unpack(">hHHH", data.rjust(8, b"\0"))
        return (
            f"lis {register},{parts[0]}; ori {register},{register},{parts[1]};"
            f"sldi {register},{register},32; oris {register},{register},{parts[2]};"
            f"ori {register},{register},{parts[3]}"
        )

    data, instruction = load(name, value)
    if name[0] == "r":
        return build_doubleword(name, data)
    store = "stw" if len(data) == 4 else "std"
    stores = "".join(
        f"{build_doubleword('r28', data[offset:offset + 8])}; {store} r28,{80 + offset}(r1);"
        for offset in range(0, len(data), 8)
    )
    return f"{stores} addi r31,r1,80; {instruction.replace('0(r31)', '80(r1)')}"


def store(name: str, value: int) -> tuple[bytes, str]:
    if name == "cr":
        return struct.pack(">I", value), "mfcr r28; stw r28,0(r31)"
    if name[0] == "v":
        return value.to_bytes(16, "big"), f"stvx {name},0,r31"
    return struct.pack(">Q", value), f"{'stfd' if name[0] == 'f' else 'std'} {name},0(r31)"


def wrapped(example: Example, constants: bool) -> Example:
    """The guest itself sets the registers, singles by lfs, and stores the results. With
    `constants` the routine is in line, and otherwise it is called."""
    start, end = dict(example.start.memory), dict(example.end.memory)
    before, after = [], []
    for index, (name, value) in enumerate(example.start.registers.items()):
        if constants:
            before.append(constant(name, value))
        else:
            start[INPUTS + 16 * index], instruction = load(name, value)
            before.append(f"li r31,{INPUTS + 16 * index}; {instruction}")
    for index, (name, value) in enumerate(example.end.registers.items()):
        end[OUTPUTS + 16 * index], instruction = store(name, value)
        after.append(f"li r31,{OUTPUTS + 16 * index}; {instruction}")
    body = batch.assembly(example.code)
    lines = [
        "mflr r28; stw r28,-8(r1); stwu r1,-112(r1)", *before,
        body.replace(f".long {BLR:#x}", "b 1f") if constants else "bl 2f", "1:", *after,
        "addi r1,r1,112; lwz r28,-8(r1); mtlr r28; blr", "" if constants else f"2: {body}",
    ]
    return Example(example.name, "\n".join(lines), State({}, start), State({}, end))


@harness.needs_shared
class RecordedCases(harness.TestCase):
    def check(self, examples: list[Example], build: Build) -> None:
        batch.check(self.folder, examples, build, UNTOUCHED)

    def test_all_pass_by_default(self) -> None:
        self.assertGreater(len(recorded()), 90000)
        self.check(recorded(), Build())

    def test_with_constant_inputs(self) -> None:
        self.check([wrapped(example, constants=True) for example in sample(2)], Build())

    def test_sealed(self) -> None:
        examples = [wrapped(example, constants=False) for example in sample(200)]
        self.check(examples, Build(settings="sealed = true"))

    def test_with_gcc_contracting(self) -> None:
        self.check(sample(200), Build(batch.GCC, ("-O2", "-ffp-contract=fast", *batch.V3)))

    def test_as_unoptimised_c(self) -> None:
        self.check(sample(200), Build(flags=("-O0", *batch.V2), language="c"))

    def test_at_baseline(self) -> None:
        self.check(sample(200), Build(flags=("-O2", "-ffp-contract=fast", *batch.BASELINE)))

    @harness.extended
    def test_on_arm64(self) -> None:
        self.check(sample(100), Build(ARM64, ("-O2",)))
