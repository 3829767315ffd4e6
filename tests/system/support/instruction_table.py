"""The rows of src/ppc/instructions.def, and random words that belong to them."""
import dataclasses
import enum
import functools
import random
from typing import Iterable, Mapping

from support.harness import BUILD, run

# The tool gives these by name, so their numbers here mean nothing.
Family = enum.Enum("Family", "INTEGER CONDITION MEMORY BRANCH TRAP SYSTEM FLOAT VECTOR")
Flag = enum.Flag("Flag", "LOADS STORES INDEXED UPDATES VECTOR_MODE CALLS_HOST")


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    match: int
    mask: int
    family: Family
    flags: Flag
    operands: Mapping[str, int]  # The name in operands.def, and its bits

    @property
    def is_vmx128(self) -> bool:
        return self.name.endswith("128") and self.family == Family.VECTOR

    @property
    def is_single_precision(self) -> bool:
        return self.match >> 26 == 59

    def get(self, word: int, operand: str) -> int:
        """Only for an operand whose bits are adjacent."""
        bits = self.operands[operand]
        return (word & bits) // (bits & -bits)

    def put(self, word: int, operand: str, value: int) -> int:
        bits = self.operands[operand]
        return word & ~bits | value * (bits & -bits) & bits

    def random_word(self, generator: random.Random) -> int:
        """It may still be an invalid form."""
        word = self.match | generator.getrandbits(32) & ~self.mask
        for operand in self.operands:
            if operand == "SPR":
                number = generator.choice([268, 269] if self.name == "MFTB" else [1, 8, 9, 256])
                word = self.put(word, operand, number % 32 << 5 | number // 32)
            elif operand == "FXM" and "OCRF" in self.name:
                word = self.put(word, operand, 1 << generator.randrange(8))
            elif operand.startswith("LATER_"):  # The oracles give these a meaning.
                word = self.put(word, operand, 0)
            elif generator.random() < 0.3:
                word = self.put(word, operand, generator.choice([0, 0, 1, -1]))
        return word


def _ask(words: Iterable[int]) -> list[str]:
    text = " ".join(f"{word:x}" for word in words)
    return run(BUILD / "instruction_table", input=text).stdout.split("\n\n")


@functools.lru_cache(maxsize=None)
def rows() -> dict[str, Row]:
    table = {}
    for name, match, mask, family, *rest in map(str.split, _ask([])[0].splitlines()):
        flags, operands = Flag(0), {}
        for word, _, bits in (item.partition(":") for item in rest):
            if bits:
                operands[word] = int(bits)
            else:
                flags |= Flag[word]
        table[name] = Row(name, int(match), int(mask), Family[family], flags, operands)
    return table


def describe(words: Iterable[int]) -> list[tuple[str, str]]:
    """For each word its row, or "INVALID", and its text at address 0."""
    lines = (line.partition(" ") for line in _ask(words)[1].splitlines())
    return [(name, text) for name, _, text in lines]
