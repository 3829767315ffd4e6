"""Many guest programs in one executable, each compared with qemu, where a stop hides no other.

    outcomes = run_or_stop.compare(self.folder, {"first": "first: li r3,1; b report"})

Each is a function that may change any register but r1, r2 and r13, and calls `report`. After a
stop the executable is run again, and its command line tells it where to go on.
"""
import dataclasses
import pathlib
import re
import subprocess
from typing import Mapping

from support import differential, guest, running
from support.harness import BUILD
from support.snippets import EPILOGUE, PROLOGUE, address_of

END = 0xE0D0E0D0
# Programs of up to 30,000 instructions are given proofs that larger ones cannot afford.
BALLAST = "function ballast; .rept 31000; nop; .endr; blr; end_function ballast\n"

# On qemu the import's slot holds 0. The number is the last word of the command line.
_FIRST = f"""
read_first: lis r3,__imp_ExLoadedCommandLine@ha; lwz r3,__imp_ExLoadedCommandLine@l(r3)
    cmpwi r3,0; beqlr; li r4,0
1:  mr r6,r4; lbz r5,0(r3); addi r3,r3,1; cmpwi r5,0; beq 2f
    li r4,0; addi r5,r5,-'0'; cmplwi r5,9; bgt 1b; mulli r4,r6,10; add r4,r4,r5; b 1b
2:  lis r3,first@ha; stw r6,first@l(r3); blr
report_end: lis r3,{END}@h; ori r3,r3,{END}@l; b report
.pushsection .data; .balign 4; first: .long 0; .popsection
"""


@dataclasses.dataclass(frozen=True)
class Outcome:
    name: str
    build: str
    expected: list[int]
    found: list[int]
    stop: str  # The message, if it was stopped

    @property
    def is_right(self) -> bool:
        return not self.stop and self.found == self.expected

    @property
    def is_stopped(self) -> bool:
        """By a check of generated code, and before anything wrong was reported."""
        return (self.stop.startswith("status 1:") and "access" not in self.stop
                and self.found == self.expected[:len(self.found)])

    def __str__(self) -> str:
        found, expected = (" ".join(f"{word:X}" for word in words)
                           for words in (self.found, self.expected))
        return f"{self.name}, {self.build}: [{found}], on qemu [{expected}] {self.stop}"


def build(folder: pathlib.Path, programs: Mapping[str, str], common: str = "",
          after_each: str = "") -> guest.Program:
    calls = "\n".join(
        f"{address_of('r3', 'first')}; lwz r3,0(r3); cmpwi r3,{number}; bgt 1f; bl {name}; "
        f"{after_each}; bl report_end; 1:" for number, name in enumerate(programs))
    folder.mkdir(exist_ok=True)
    return differential.build(folder, "\n".join([
        f"test: {PROLOGUE}; bl read_first\n{calls}\n{EPILOGUE}", _FIRST, common,
        *programs.values()]))


def _split(words: list[int]) -> list[list[int]]:
    """The last list is of a program that did not end."""
    lists: list[list[int]] = [[]]
    for word in words:
        if word == END:
            lists.append([])
        else:
            lists[-1].append(word)
    return lists


def _run(config: pathlib.Path, count: int) -> list[tuple[list[int], str]]:
    results: list[tuple[list[int], str]] = []
    while len(results) < count:
        run = subprocess.run(
            [BUILD / "xenolith", "run", config, f"--command-line=from {len(results)}"],
            capture_output=True, text=True, timeout=1200,
            env=running.guest_environment() | {"CFLAGS": "-O0"})
        *ended, rest = _split([int(line, 16) for line in run.stdout.split()])
        results += [(words, "") for words in ended]
        if run.returncode or len(results) < count:
            stop = re.search(r"^xenolith: .*(?=\n(.*\n)?  in )", run.stderr, re.MULTILINE)
            assert len(results) < count and stop, run.stderr[-3000:]
            results.append((rest, f"status {run.returncode}: {stop[0]}"))
    return results


def compare(
    folder: pathlib.Path, programs: Mapping[str, str], common: str = "", after_each: str = "",
    builds: Mapping[str, str] = differential.BUILDS,
) -> list[Outcome]:
    program = build(folder, programs, common, after_each)
    expected = _split(differential.on_qemu(program))[:-1]
    assert len(expected) == len(programs) and all(expected)
    outcomes = []
    for label, settings in builds.items():
        config = running.configure(program.path, f'language = "c"\n{settings}')
        outcomes += [Outcome(name, label, right, *result) for name, right, result
                     in zip(programs, expected, _run(config, len(programs)))]
    return outcomes
