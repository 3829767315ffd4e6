"""Times generating and compiling code, beside XenonRecomp. See docs/reference/build-times.md."""
import argparse
import concurrent.futures
import dataclasses
import json
import os
import pathlib
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from typing import Any, Iterator, Optional

import shapes
from settings import make_parser, note, optional_path
from toolchain import Failure, run
from workloads import GAME

MILLION = 1_000_000
Row = list[str]


@dataclasses.dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def cells(self) -> Row:
        return [f"{self.wall:.3f}", f"{self.cpu:.3f}", f"{self.megabytes:.0f}"]


def cost_of(*command: object) -> Cost:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as peak:
        # A child of ours would count this interpreter's memory as its own.
        start = time.perf_counter()
        process = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *words],
                                   stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = status
        if status:
            errors.seek(0)
            raise Failure(f"{' '.join(words)} failed\n{errors.read()[-4000:].decode('latin-1')}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


class BuildTimes:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.tool: pathlib.Path = arguments.tool
        self.folder: pathlib.Path = arguments.output.resolve() / "build-times"
        self.generated = self.folder / "generated"
        self.folder.mkdir(parents=True, exist_ok=True)

    def corpus(self, name: str) -> pathlib.Path:
        if not self.arguments.corpus:
            raise Failure(f"set XENOLITH_CORPUS, the folder with {name}")
        return pathlib.Path(self.arguments.corpus, name)

    def best(self, *command: object, fresh: Optional[pathlib.Path] = None) -> Cost:
        costs = []
        for _ in range(self.arguments.runs):
            if fresh:
                shutil.rmtree(fresh, ignore_errors=True)
            costs.append(cost_of(*command))
        return Cost(min(cost.wall for cost in costs), min(cost.cpu for cost in costs),
                    max(cost.megabytes for cost in costs))

    def codegen(self, executable: pathlib.Path, fresh: bool = True) -> Cost:
        return self.best(self.tool, "codegen", executable, "-o", self.generated,
                         fresh=self.generated if fresh else None)

    def generate(self) -> Iterator[Row]:
        yield [f"Generating {GAME}", "Wall s", "CPU s", "Peak MB"]
        game = self.corpus(f"{GAME}.xex")
        yield ["xenolith, with analysis", *self.codegen(game).cells()]
        yield ["xenolith, nothing changed", *self.codegen(game, fresh=False).cells()]
        arguments = self.arguments
        rival = [arguments.rival_tool, arguments.rival_config, arguments.rival_header]
        if all(rival):
            yield ["XenonRecomp, without analysis", *self.best(*rival).cells()]
        else:
            note("XenonRecomp: skipped; set RIVAL_TOOL, RIVAL_CONFIG and RIVAL_HEADER")

    def compile_sample(self, folder: pathlib.Path, header: Optional[str]) -> tuple[float, float]:
        """The CPU seconds and bytes of machine code that all of its function files would take."""
        command = [self.arguments.compiler, "-std=c++17", "-w"]
        command += shlex.split(self.arguments.options)
        once = 0.0
        if header:
            precompiled = self.folder / "header.pch"
            once = cost_of(*command, "-xc++-header", folder / header, "-o", precompiled).cpu
            command += ["-include-pch", precompiled]

        def compile_one(source: pathlib.Path) -> tuple[float, int]:
            target = self.folder / f"{source.stem}.o"
            seconds = cost_of(*command, "-c", source, "-o", target).cpu
            sections = map(str.split, run("size", "-A", target).splitlines())
            return seconds, sum(int(row[1]) for row in sections if row and ".text" in row[0])

        sources = list(folder.glob("ppc_recomp.*.cpp"))
        sources.sort(key=lambda path: int(path.name.split(".")[1]))
        # Both tools put a comment before each instruction.
        weights = {source: source.read_bytes().count(b"\t// ") for source in sources}
        step = self.arguments.sample
        sample = sources[step // 2::step]
        scale = sum(weights.values()) / sum(weights[source] for source in sample)
        with concurrent.futures.ThreadPoolExecutor(self.arguments.jobs) as pool:
            seconds, sizes = zip(*pool.map(compile_one, sample))
        return once + scale * sum(seconds), scale * sum(sizes)

    def compile(self) -> Iterator[Row]:
        yield [f"Compiling {GAME}", "CPU s", "With a precompiled header", "Bytes per instruction"]
        game = self.corpus(f"{GAME}.xex")
        run(self.tool, "codegen", game, "-o", self.generated)
        sides = [("xenolith", self.generated, "xenolith/generated.h")]
        if self.arguments.rival:
            sides.append(("XenonRecomp", self.arguments.rival / GAME, "ppc_recomp_shared.h"))
        else:
            note("XenonRecomp: skipped; set RIVAL")
        instructions = self.analysis(game)["bytes"]["code"] // 4
        for name, folder, header in sides:
            seconds, size = self.compile_sample(folder, None)
            yield [name, f"{seconds:.1f}", f"{self.compile_sample(folder, header)[0]:.1f}",
                   f"{size / instructions:.2f}"]

    def analysis(self, executable: pathlib.Path) -> Any:
        return json.loads(run(self.tool, "analyze", executable, "--json"))

    def scale(self) -> Iterator[Row]:
        yield ["Generating", "Instructions", "Wall s", "CPU s", "Peak MB", "CPU ns each",
               "Bytes each"]

        def row(name: str, executable: pathlib.Path, instructions: int) -> Row:
            shutil.rmtree(self.generated, ignore_errors=True)
            cost = cost_of(self.tool, "codegen", executable, "-o", self.generated)
            shutil.rmtree(self.generated)
            return [name, f"{instructions:,}", *cost.cells(),
                    f"{cost.cpu * 1e9 / instructions:.0f}",
                    f"{cost.megabytes * 2 ** 20 / instructions:.0f}"]

        for shape, sizes in ((shapes.game, (4 * MILLION, 40 * MILLION)),
                             (shapes.chain, (MILLION // 2, 5 * MILLION)),
                             (shapes.cycle, (MILLION // 2, 5 * MILLION)),
                             (shapes.huge_function, (50_000, 500_000))):
            for size in (size for size in sizes if size <= self.arguments.largest):
                executable = shapes.build(shape, size, self.folder / "shape")
                yield row(shape.__name__.replace("_", " "), executable, size)
        for name in ("dynarec-codepages-8mb", "dynarec-codepages-128mb"):
            if self.arguments.corpus:
                executable = self.corpus(f"{name}.xex")
                # These are nearly all empty pages of code.
                yield row(name, executable, sum(self.analysis(executable)["bytes"].values()) // 4)

    def commands(self) -> Iterator[Row]:
        yield ["Command", "Small: wall s", "CPU s", "MB", "Large: wall s", "CPU s", "MB"]
        small = shapes.build(shapes.game, 1000, self.folder / "shape")
        out = self.folder / "out"
        for line in (
            "info {input}", "unpack {input} -o {out}/image", "analyze {input}",
            "analyze {input} --json", "analyze {input} --html {out}/page.html", "disasm {input}",
            "explain {input} {address}", "codegen {input} -o {out}",
            "init --xex-path {input} --project-name game --project-root {out}",
        ):
            row = [" ".join(word for word in line.split()[:3] if word[0] != "{" and word != "-o")]
            for executable in (small, self.corpus(f"{GAME}.xex")):
                address = self.analysis(executable)["functions"][0]["address"]
                values = {"input": executable, "out": out, "address": f"{address:x}"}
                words = [word.format(**values) for word in line.split()]
                row += self.best(self.tool, *words, fresh=out).cells()
            yield row


def main() -> int:
    parts = {"generate": BuildTimes.generate, "compile": BuildTimes.compile,
             "scale": BuildTimes.scale, "commands": BuildTimes.commands}
    parser = make_parser(__doc__, compares=True)
    add = parser.add_argument
    add("parts", nargs="+", choices=[*parts, "all"])
    add("--rival-config", type=optional_path, help="its configuration for the game")
    add("--sample", type=int, default=1, choices=range(1, 20), metavar="N",
        help="compile every Nth file, and scale the result")
    add("--jobs", type=int, default=os.cpu_count(), help="files compiled at once")
    add("--largest", type=int, default=40 * MILLION, help="instructions in a generated program")
    add("--runs", type=int, default=5, help="the best of this many counts")
    arguments = parser.parse_args()
    times = BuildTimes(arguments)
    try:
        for name in parts if "all" in arguments.parts else arguments.parts:
            for number, row in enumerate(parts[name](times)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print(f"|---{'|--:' * (len(row) - 1)}|")
            print()
    except (Failure, OSError) as error:
        note(f"bench: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
