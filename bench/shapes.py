"""Generates programs of any size, as a game has them and in the shapes that trouble a compiler."""
import pathlib
import random
import struct
import sys
from typing import Callable, Iterator

# The tests know how to make guest programs.
sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "tests" / "system"))

from support import guest  # noqa: E402

CODE = guest.BASE + 0x10000
Words = list[int]
ADDI, STW, LWZ, CMPWI, LFS, STFS = 14, 36, 32, 11, 48, 52
PROLOGUE = [0x7D8802A6, 0x9181FFF8, 0xFBE1FFF0, 0x9421FF80, 0x7C7F1B78]  # Saves LR; r31 = r3
EPILOGUE = [0x38210080, 0x8181FFF8, 0x7D8803A6, 0xEBE1FFF0, 0x4E800020]
FUNCTION_LENGTH = 50


def immediate_form(opcode: int, target: int, source: int, number: int) -> int:
    return opcode << 26 | target << 21 | source << 16 | number & 0xFFFF


def call(distance: int) -> int:
    return 18 << 26 | 4 * distance & 0x3FFFFFC | 1


def branch_if_equal(distance: int) -> int:
    return immediate_form(16, 12, 2, 4 * distance)


def work(sampler: random.Random, distance: int) -> Words:
    """Seven instructions that update a field, then branch by that many."""
    field = 4 * sampler.randrange(64)
    arithmetic = sampler.random() < 0.8
    return [
        immediate_form(LWZ, 11, 31, field + 4),
        *([immediate_form(LWZ, 10, 11, field), immediate_form(ADDI, 10, 10, sampler.randrange(99)),
           immediate_form(STW, 10, 31, field)] if arithmetic else
          [immediate_form(LFS, 0, 11, field), 0xEC00002A, immediate_form(STFS, 0, 31, field)]),
        immediate_form(ADDI, 3, 11, 8), immediate_form(CMPWI, 0, 11, 0), branch_if_equal(distance),
    ]


def calling(count: int, callees: Callable[[random.Random, int], list[int]]) -> Iterator[Words]:
    """Functions of one length, each with up to five conditional calls."""
    sampler = random.Random(1)
    pieces = [work(sampler, 2) for _ in range(1000)]
    for index in range(count):
        words, targets = list(PROLOGUE), callees(sampler, index)
        for slot in range(5):
            words += sampler.choice(pieces)
            words.append(call((targets[slot] - index) * FUNCTION_LENGTH - len(words))
                         if slot < len(targets) else immediate_form(STW, 3, 31, 0))
        yield words + EPILOGUE


def game(instructions: int) -> Iterator[Words]:
    count = instructions // FUNCTION_LENGTH
    return calling(count, lambda sampler, index: [
        callee for callee in (index + sampler.randint(1, 2000) for _ in range(sampler.randrange(4)))
        if callee < count])


def chain(instructions: int) -> Iterator[Words]:
    count = instructions // FUNCTION_LENGTH
    return calling(count, lambda _, index: [index + 1] * (index + 1 < count))


def cycle(instructions: int) -> Iterator[Words]:
    count = instructions // FUNCTION_LENGTH
    return calling(count, lambda _, index: [(index + 1) % count, (index - 1) % count])


def huge_function(instructions: int) -> Iterator[Words]:
    """Blocks that branch both ways, so that its loops overlap from end to end."""
    sampler, count, words = random.Random(1), instructions // 7, list(PROLOGUE)
    for index in range(count):
        target = min(max(index + sampler.randint(-20, 20), 0), count)
        words += work(sampler, 7 * (target - index) - 6)
    yield words + EPILOGUE


def build(shape: Callable[[int], Iterator[Words]], size: int, folder: pathlib.Path) -> pathlib.Path:
    folder.mkdir(parents=True, exist_ok=True)
    code, records = folder / "code.bin", folder / "records.bin"
    with code.open("wb") as code_file, records.open("wb") as record_file:
        for words in shape(size):
            record_file.write(struct.pack(
                ">II", CODE + code_file.tell(), 1 << 30 | len(words) << 8 | len(PROLOGUE)))
            code_file.write(struct.pack(f">{len(words)}I", *words))
    source = '_start: .incbin "code.bin"\n.section .pdata, "a"\n.incbin "records.bin"'
    quoted = str(folder).replace("\\", "\\\\").replace('"', '\\"')
    return pathlib.Path(guest.xex(folder, source.replace('bin "', f'bin "{quoted}/')).path)
