"""Times guest code recompiled by xenolith beside XenonRecomp's output and a native build."""
import argparse
import json
import pathlib
import shlex
import sys
from typing import Iterator, Optional

import build
import programs
import report
from settings import FAST_MATH, RIVAL_FLAGS, make_parser, note, optional_path
from timing import Command, time_in_turns
from toolchain import Failure, Toolchain, run
from workloads import WORKLOADS, Workload

# What each of our columns adds to the configuration.
SETTINGS = {"exact": "sealed = true\n", "fast": f"sealed = true\n{FAST_MATH}", "open": RIVAL_FLAGS}
COLUMNS = [*SETTINGS, "rival", "native"]


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, compares=True)
    add = parser.add_argument
    add("--chart", type=pathlib.Path, help="where to draw it, if not in the output folder")
    add("--symbols", type=optional_path, help="the folder with PROGRAM.symbols.tsv")
    add("--box2d", type=optional_path, help="the game's Box2D folder")
    add("--codegen", default="", help="options for xenolith codegen")
    add("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    add("--workloads", nargs="+", choices=[workload.name for workload in WORKLOADS])
    add("--all", action="store_true", help="include workloads that compile a whole game")
    add("--held-out", action="store_true", help="include the workloads kept out of tuning")
    add("--runs", type=int, default=15, help="the best of this many counts")
    return parser.parse_args()


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.output: pathlib.Path = arguments.output.resolve()
        self.output.mkdir(parents=True, exist_ok=True)
        options = ["-std=c++17", "-DNDEBUG", "-fno-strict-aliasing"]
        options += shlex.split(arguments.options)
        self.toolchain = Toolchain(arguments.compiler, options, self.output / "objects")
        self.libraries = {"Box2D": arguments.box2d}
        self.generated: set[pathlib.Path] = set()

    def executable(self, workload: Workload) -> pathlib.Path:
        folder = self.output / "programs" if workload.from_source else self.arguments.corpus
        return pathlib.Path(folder, f"{workload.program}.xex")

    def symbols(self, workload: Workload) -> dict[str, int]:
        if not workload.from_source:
            return build.read_symbols(self.arguments.symbols / f"{workload.program}.symbols.tsv")
        packer = self.arguments.tool.with_name("xexpack")
        return programs.build_xex(workload, self.executable(workload), packer, self.toolchain.cache)

    def missing_input(self, workload: Workload, column: str) -> Optional[str]:
        if column == "native":
            lacking = workload.library and not self.libraries[workload.library]
            return f"{str(workload.library).upper()}, its sources" if lacking else None
        if workload.from_source:
            given = column != "rival" or self.arguments.rival_tool and self.arguments.rival_header
            return None if given else "RIVAL_TOOL and RIVAL_HEADER, XenonRecomp and its header"
        if not self.arguments.corpus:
            return f"XENOLITH_CORPUS, the folder with {workload.program}.xex"
        if not self.arguments.symbols:
            return f"SYMBOLS, the folder with {workload.program}.symbols.tsv"
        if column == "rival" and not self.arguments.rival:
            return f"RIVAL, the folder with XenonRecomp's output in {workload.program}/"
        return None

    def generate(self, workload: Workload, column: str, symbols: dict[str, int]) -> pathlib.Path:
        program, executable = workload.program, self.executable(workload)
        folder = self.output / column / program
        if folder in self.generated:
            return folder
        hookable = build.overridden_functions(program, symbols)
        folder.mkdir(parents=True, exist_ok=True)
        config = folder.with_suffix(".toml")
        config.write_text(
            f"[main]\nfile_path = {json.dumps(str(executable), ensure_ascii=False)}\n"
            f'out_directory_path = "{program}"\nhookable = {json.dumps(hookable)}\n'
            + SETTINGS[column]
        )
        run(self.arguments.tool, "codegen", config, *shlex.split(self.arguments.codegen))
        self.generated.add(folder)
        return folder

    def build(self, workload: Workload, column: str) -> Command:
        folder = self.output / column / workload.name
        if column == "native" and workload.from_source:
            return [programs.build_native(workload, folder, self.toolchain)]
        if column == "native":
            return [build.build_native(workload, self.libraries, folder, self.toolchain)]
        program = workload.program
        symbols = self.symbols(workload)
        image = self.output / f"{program}.image"
        run(self.arguments.tool, "unpack", self.executable(workload), "-o", image)
        if column == "rival" and workload.from_source:
            generated = programs.run_rival(
                self.executable(workload), self.output / column / program, self.arguments.tool,
                self.arguments.rival_tool, self.arguments.rival_header,
            )
        elif column == "rival":
            generated = self.arguments.rival / program
        else:
            generated = self.generate(workload, column, symbols)
        return [build.build_recompiled(workload, symbols, generated, folder, self.toolchain), image]

    def measure(self, workload: Workload) -> report.Times:
        commands = {}
        inputs = [*programs.input_files(workload, self.output, self.toolchain), *workload.scene]
        for column in self.arguments.columns:
            if column == "native" and not build.native_driver(workload).exists():
                continue
            missing = self.missing_input(workload, column)
            action = f"skipped; set {missing}" if missing else "building"
            note(f"{workload.name}, {column}: {action}")
            if not missing:
                commands[column] = [*self.build(workload, column), *inputs]
        return time_in_turns(workload, commands, self.arguments.runs)


def chosen(arguments: argparse.Namespace) -> Iterator[Workload]:
    for workload in WORKLOADS:
        if arguments.workloads:
            if workload.name in arguments.workloads:
                yield workload
        elif workload.held_out and not arguments.held_out:
            note(f"{workload.name}: skipped, as it is held out; add --held-out")
        elif workload.whole_program and not arguments.all:
            note(f"{workload.name}: skipped, as it compiles a whole game; add --all")
        else:
            yield workload


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments)
    try:
        rows = {workload.name: bench.measure(workload) for workload in chosen(arguments)}
    except (Failure, OSError) as error:
        note(f"bench: {error}")
        return 1
    print(report.table(rows, arguments.columns))
    print(f"\nCPU time, best of {arguments.runs}; speed is relative to the rival. "
          f"{arguments.compiler} {arguments.options}")
    compared = {name: times for name, times in rows.items() if "rival" in times}
    if compared:
        chart = arguments.chart or bench.output / "benchmark.svg"
        chart.write_text(report.chart(compared, arguments.columns), encoding="utf-8")
        note(f"The chart is {chart}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
