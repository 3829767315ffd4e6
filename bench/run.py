"""Times guest code recompiled by xenolith beside XenonRecomp's output and a native build."""
import argparse
import json
import pathlib
import shlex
import sys
from typing import Optional

import build
import profiles
import programs
import report
import trimming
from settings import FAST_MATH, RIVAL_FLAGS, make_parser, note, optional_path
from timing import Command, time_in_turns
from toolchain import Failure, Toolchain, digest, run
from workloads import WORKLOADS, Workload

# What each of our columns adds to the configuration.
SETTINGS = {"exact": "sealed = true\n", "fast": f"sealed = true\nfast_setjmp = true\n{FAST_MATH}",
            "open": RIVAL_FLAGS}
SETTINGS |= dict.fromkeys(["recording", "profile"], SETTINGS["exact"])
COLUMNS = ["exact", "profile", "fast", "open", "rival", "rival-profile", "native"]


def parse_arguments(description: Optional[str] = __doc__) -> argparse.Namespace:
    parser = make_parser(description, compares=True)
    add = parser.add_argument
    add("--chart", type=pathlib.Path, help="where to draw it, if not in the output folder")
    add("--symbols", type=optional_path, help="the folder with PROGRAM.symbols.tsv")
    add("--box2d", type=optional_path, help="the game's Box2D folder")
    add("--codegen", default="", help="options for xenolith codegen")
    add("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    add("--workloads", nargs="+", choices=[workload.name for workload in WORKLOADS])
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
        # Both by the first of the rows that are trained together.
        self.generated: dict[tuple[str, str], pathlib.Path] = {}
        self.trained: dict[str, Toolchain] = {}

    def executable(self, workload: Workload) -> pathlib.Path:
        folder = self.output / "programs" if workload.from_source else self.arguments.corpus
        return pathlib.Path(folder, f"{workload.program}.xex")

    def symbols(self, workload: Workload) -> dict[str, int]:
        if not workload.from_source:
            return build.read_symbols(self.arguments.symbols / f"{workload.program}.symbols.tsv")
        packer = self.arguments.tool.with_name("xexpack")
        return programs.build_xex(workload, self.executable(workload), packer, self.toolchain.cache)

    def missing_input(self, workload: Workload, column: str) -> Optional[str]:
        column = column.removesuffix("-profile")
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
        if column.startswith("rival") and not workload.from_source:
            return pathlib.Path(self.arguments.rival, program)
        if column.startswith("rival"):
            return programs.run_rival(executable, folder, self.arguments.tool,
                                      self.arguments.rival_tool, self.arguments.rival_header)
        options = ["--record-profile"] if column == "recording" else []
        if column == "profile":
            options = [f"--profile={self.our_profile(workload)}"]
        hookable = build.overridden_functions(program, symbols)
        folder.mkdir(parents=True, exist_ok=True)
        config = folder.with_suffix(".toml")
        config.write_text(
            f"[main]\nfile_path = {json.dumps(str(executable), ensure_ascii=False)}\n"
            f'out_directory_path = "{program}"\nhookable = {json.dumps(hookable)}\n'
            + SETTINGS[column]
        )
        run(self.arguments.tool, "codegen", config, *options, *shlex.split(self.arguments.codegen))
        return folder

    def sources(self, workload: Workload, column: str, symbols: dict[str, int]) -> pathlib.Path:
        key = (profiles.trained_together(workload)[0].name, column)
        if key not in self.generated:
            reached = self.reached(workload) if workload.is_trimmed else None
            self.generated[key] = self.generate(workload, column, symbols)
            if reached:
                folder = self.output / column / f"{key[0]}-trimmed"
                self.generated[key] = trimming.trim(self.generated[key], reached, folder)
        return self.generated[key]

    def reached(self, workload: Workload) -> pathlib.Path:
        """A profile of both inputs. It depends on nothing but the guest and what drives it."""
        rows = profiles.trained_together(workload)
        causes = [self.executable(workload), *programs.PROGRAMS.glob("*.js"),
                  *(path for row in rows for path in build.DRIVERS.glob(f"{row.driver}*"))]
        name = digest([repr(rows).encode(), *(path.read_bytes() for path in sorted(causes))])
        profile = self.toolchain.cache / f"{name}.profile"
        if not profile.exists():
            symbols = self.symbols(workload)
            whole = self.generate(workload, "recording", symbols)
            toolchain = profiles.for_recording(self.toolchain)
            built = [(row, self.link(row, "recording", symbols, whole, toolchain)) for row in rows]
            profiles.record_ours((self.with_input(row, command, is_training)
                                  for row, command in built for is_training in (False, True)),
                                 profile)
        return profile

    def training(self, workload: Workload, column: str, toolchain: Toolchain) -> list[Command]:
        return [self.with_input(row, self.build_guest(row, column, toolchain), True)
                for row in profiles.trained_together(workload)]

    def our_profile(self, workload: Workload) -> pathlib.Path:
        profile = self.output / "profiles" / profiles.trained_together(workload)[0].name
        toolchain = profiles.for_recording(self.toolchain)
        profiles.record_ours(self.training(workload, "recording", toolchain), profile)
        return profile

    def with_compilers_profile(self, workload: Workload) -> Toolchain:
        name = profiles.trained_together(workload)[0].name
        if name not in self.trained:
            toolchain = profiles.for_compilers_recording(self.toolchain)
            self.trained[name] = profiles.record_compilers(
                self.training(workload, "rival-recording", toolchain), self.toolchain,
                self.output / "profiles" / f"{name}-rival")
        return self.trained[name]

    def link(
        self, workload: Workload, column: str, symbols: dict[str, int], generated: pathlib.Path,
        toolchain: Toolchain,
    ) -> Command:
        folder = self.output / column / workload.name
        image = self.output / f"{workload.program}.image"
        run(self.arguments.tool, "unpack", self.executable(workload), "-o", image)
        return [build.build_recompiled(workload, symbols, generated, folder, toolchain), image]

    def build_guest(self, workload: Workload, column: str, toolchain: Toolchain) -> Command:
        symbols = self.symbols(workload)
        generated = self.sources(workload, column, symbols)
        return self.link(workload, column, symbols, generated, toolchain)

    def build(self, workload: Workload, column: str) -> Command:
        folder = self.output / column / workload.name
        if column == "native" and workload.from_source:
            return [programs.build_native(workload, folder, self.toolchain)]
        if column == "native":
            return [build.build_native(workload, self.libraries, folder, self.toolchain)]
        if column == "rival-profile":
            return self.build_guest(workload, column, self.with_compilers_profile(workload))
        return self.build_guest(workload, column, self.toolchain)

    def with_input(self, workload: Workload, command: Command, is_training: bool) -> Command:
        """A driver that makes up its own input makes another when BENCH_TRAINING is set."""
        files = programs.input_files(workload, self.output, self.toolchain, is_training)
        return [*["env", "BENCH_TRAINING=1"] * is_training, *command, *files, *workload.scene]

    def measure(self, workload: Workload) -> report.Times:
        commands = {}
        for column in self.arguments.columns:
            if column == "native" and not build.native_driver(workload).exists():
                continue
            missing = self.missing_input(workload, column)
            action = f"skipped; set {missing}" if missing else "building"
            note(f"{workload.name}, {column}: {action}")
            if not missing:
                commands[column] = self.with_input(workload, self.build(workload, column), False)
        return time_in_turns(workload, commands, self.arguments.runs)


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments)
    try:
        rows = {workload.name: bench.measure(workload) for workload in WORKLOADS
                if not arguments.workloads or workload.name in arguments.workloads}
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
