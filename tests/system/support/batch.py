"""Translates many short guest routines at once, and runs them on states given at run time.

    cases = [Case((0x7C642A14, 0x4E800020), State({"r4": 1, "r5": 2}), read=["r3", "cr"])]
    [result] = batch.run_cases(self.folder, cases, Build(batch.GCC))
    result.registers["r3"]  # 3

Cases with the same code share one function. Registers are rN, fN (the bits of a double), vN
(128 bits, the byte at the lowest address on top), lr, ctr, cr, xer, fpscr and vscr; reading
"traps" tells how many traps were taken. Each case starts with all of them zero, except r1, r13,
lr and VSCR[NJ], which are as in Xenia's tests. All guest memory is writable, and what a case
names of it is cleared afterwards. The code is not in guest memory, so it cannot hold tables.
"""
import dataclasses
import os
import pathlib
import subprocess
from typing import Iterable, Iterator, Mapping, Sequence, Union

from support import guest, platforms, shared_support
from support.harness import ROOT, compile_cached, run, xenolith
from support.platforms import Platform

# Instruction words, or assembly that uses only numbered labels. Either must end in a return.
Code = Union[tuple[int, ...], str]

HOSTS = ROOT / "tests" / "system" / "support" / "hosts"
CLANG = platforms.CHOSEN
GCC = platforms.NATIVE_GCC if CLANG is platforms.NATIVE else CLANG
ON_X86 = os.uname().machine == "x86_64" and not CLANG.name.startswith("arm64")
BASELINE = ("-march=x86-64",) if ON_X86 else ()
V2 = ("-march=x86-64-v2",) if ON_X86 else ()
V3 = ("-march=x86-64-v3",) if ON_X86 else ()


@dataclasses.dataclass
class State:
    registers: Mapping[str, int] = dataclasses.field(default_factory=dict)
    memory: Mapping[int, bytes] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Case:
    code: Code
    start: State
    read: Sequence[str] = ()
    read_memory: Mapping[int, int] = dataclasses.field(default_factory=dict)  # Address to size


@dataclasses.dataclass(frozen=True)
class Build:
    platform: Platform = CLANG
    flags: Sequence[str] = ("-O2", *V3)
    language: str = "c++"  # Or "c"
    settings: str = ""  # Lines of TOML that follow [main]
    options: Sequence[str] = ()  # Of `xenolith codegen`

    def command(self) -> list[str]:
        standard = "-std=gnu17" if self.language == "c" else "-std=c++17"
        compiler = self.platform.c if self.language == "c" else self.platform.cxx
        return [*compiler, "-x", self.language, standard, "-Wall", "-Werror", *self.flags]

    def compile(self, generated: pathlib.Path, source: pathlib.Path, folder: pathlib.Path,
                *flags: str) -> pathlib.Path:
        includes = [generated, ROOT / "runtime" / "testing", ROOT / "runtime" / "include"]
        # The headers of runtime/testing expect to lie in a folder below the generated one.
        return compile_cached(*self.command(), *flags, *(f"-I{path}" for path in includes),
                              "-iquote", generated / "xenolith",
                              "-c", source, output=folder / f"{source.name}.o")

    def link(self, folder: pathlib.Path, *sources: pathlib.Path,
             common: Sequence[pathlib.Path] = ()) -> list[object]:
        """Builds the sources, with all of folder/generated. Returns the command that runs them.

        Those in `common` name none of the guest's functions, and so are compiled once for all.
        """
        generated = folder / "generated"
        own, objects = [*generated.glob("ppc_*.c*"), *sources], []
        mapping = next(generated.glob("ppc_func_mapping.c*"), None)
        # Elsewhere, what a weak definition does depends on the object that it is in.
        if mapping and self.platform.is_elf:
            own.remove(mapping)
            support, tables = shared_support.split(mapping, folder)
            objects += [self.compile(support.parent, path, folder) for path in (support, *common)]
            objects.append(self.compile(generated, tables, folder, "-O0"))
        else:
            own += common
        objects += [self.compile(generated, path, folder) for path in own]
        program = self.platform.program(folder / "program")
        run(*self.platform.cxx, *objects, *self.platform.link_flags, "-o", program)
        return [*self.platform.runner(), program]


def assembly(code: Code) -> str:
    return code if isinstance(code, str) else "\n".join(f".long {word:#x}" for word in code)


def assemble(folder: pathlib.Path, codes: Sequence[Code]) -> guest.Program:
    source = "\n".join(
        f".globl code_{index}\n.type code_{index}, @function\ncode_{index}:\n{assembly(code)}"
        for index, code in enumerate(codes)
    )
    return guest.elf(folder, source, entry="code_0")


def translate(folder: pathlib.Path, codes: Sequence[Code], build: Build) -> guest.Program:
    program = assemble(folder, codes)
    config = folder / "batch.toml"
    config.write_text(
        f'[main]\nfile_path = "guest.elf"\nout_directory_path = "generated"\n{build.settings}\n'
    )
    xenolith("codegen", config, *["--language=c"] * (build.language == "c"), *build.options)
    return program


def _commands(case: Case, address: int) -> Iterator[str]:
    yield "n - 0 0"
    for name, value in case.start.registers.items():
        yield f"s {name} {value >> 64:x} {value % 2**64:x}"
    for start, data in case.start.memory.items():
        for offset in range(0, len(data), 512):
            yield f"w {data[offset:offset + 512].hex()} {start + offset:x} 0"
    yield f"c - {address:x} 0"
    yield from (f"g {name} 0 0" for name in case.read)
    yield from (f"r - {start:x} {size:x}" for start, size in case.read_memory.items())
    yield from (f"z - {start:x} {size:x}" for start, size in case.read_memory.items())
    yield from (f"z - {start:x} {len(data):x}" for start, data in case.start.memory.items())


class Batch:
    """The given routines, built in a folder of their own."""

    def __init__(self, folder: pathlib.Path, codes: Iterable[Code], build: Build = Build()) -> None:
        folder.mkdir(exist_ok=True)
        distinct = list(dict.fromkeys(codes))
        program = translate(folder, distinct, build)
        self._addresses = {code: program[f"code_{index}"] for index, code in enumerate(distinct)}
        self._command = [*map(str, build.link(folder, common=[HOSTS / "batch_driver.c"]))]

    def run(self, cases: Sequence[Case], forbidden: Iterable[int] = ()) -> list[State]:
        """Fails if any case touches the 64 KiB from one of the `forbidden` addresses."""
        script = [f"p - {start:x} 10000" for start in forbidden]
        for case in cases:
            script += _commands(case, self._addresses[case.code])
        result = subprocess.run(
            self._command, input="\n".join(script), capture_output=True, text=True
        )
        answers = iter(result.stdout.splitlines())
        states = []
        for case in cases:
            try:
                next(answers)
                states.append(State(
                    {name: int(next(answers), 16) for name in case.read},
                    {start: bytes.fromhex(next(answers)) for start in case.read_memory},
                ))
            except StopIteration:
                raise AssertionError(
                    f"{result.stderr}in\n{assembly(case.code)}\nfrom {case.start}"
                ) from None
        return states


def run_cases(folder: pathlib.Path, cases: Sequence[Case], build: Build = Build()) -> list[State]:
    return Batch(folder, (case.code for case in cases), build).run(cases)


def differences(found: State, expected: State) -> list[str]:
    """One phrase for each register or range of `expected` that `found` has otherwise."""
    return [
        f"{name} is {found.registers[name]:#x}, expected {value:#x}"
        for name, value in expected.registers.items() if found.registers[name] != value
    ] + [
        f"memory at {start:#x} is {found.memory[start].hex()}, expected {data.hex()}"
        for start, data in expected.memory.items() if found.memory[start] != data
    ]


@dataclasses.dataclass
class Example:
    """A case with its right answer."""

    name: str
    code: Code
    start: State
    end: State

    def case(self) -> Case:
        sizes = {start: len(data) for start, data in self.end.memory.items()}
        return Case(self.code, self.start, list(self.end.registers), sizes)


def check(
    folder: pathlib.Path, examples: Sequence[Example], build: Build = Build(),
    forbidden: Iterable[int] = (),
) -> None:
    """Fails, showing the first wrong example of each routine, unless all end as they should."""
    assert examples
    batch = Batch(folder, (example.code for example in examples), build)
    results = batch.run([example.case() for example in examples], forbidden)
    wrong = [pair for pair in zip(examples, results) if pair[0].end != pair[1]]
    reports = {
        example.code: f"{example.name}: {'; '.join(differences(found, example.end))}; from "
        + " ".join(f"{name}={value:x}" for name, value in example.start.registers.items())
        for example, found in reversed(wrong)
    }
    if wrong:
        shown = "\n".join(sorted(reports.values())[:60])
        raise AssertionError(f"{len(wrong)} of {len(examples)} are wrong:\n{shown}")
