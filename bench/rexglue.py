"""Times the game's code on the ReXGlue SDK, as xenolith and as ReXGlue recompile it."""
import argparse
import json
import pathlib
import re
import shlex
import shutil
import sys

import build
from settings import make_parser, note, optional_path
from timing import time_in_turns
from toolchain import Failure, Toolchain, run
from workloads import GAME, WORKLOADS, Workload

# What a release build of a port passes to the compiler on Linux, apart from the processor.
PORT_OPTIONS = "-std=c++23 -O3 -DNDEBUG -fno-strict-aliasing"
# What the SDK adds for its own output, and what we add for ours.
SSE4, V3 = "-msse4.1 -mcmodel=large", "-march=x86-64-v3"
SHIFTED = f"{V3} -DXL_SHIFTED_VIEW=1"
# The processor options of ReXGlue's output and of ours.
ROWS = {
    "As each builds a port": (SSE4, V3),
    "Both with the SDK's options": (SSE4, SSE4),
    "Both with ours": (V3, V3),
    "The same, with the offset of Windows": (SHIFTED, SHIFTED),
}
# Each column's heading. The rival's two are folders of --rexglue.
COLUMNS = {"plain": "ReXGlue", "flags": "ReXGlue, all flags", "open": "Ours, open",
           "sealed": "Ours, sealed"}
RIVAL_COLUMNS = ("plain", "flags")


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, compares=True)
    add = parser.add_argument
    add("--symbols", type=optional_path, help="the folder with PROGRAM.symbols.tsv")
    add("--rexglue", type=optional_path, help="ReXGlue's output, in plain/ and flags/")
    add("--sdk-options", default="", help="for the compiler, to find the SDK's headers")
    add("--sdk-libraries", default="", help="for the linker")
    add("--columns", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    add("--rows", nargs="+", type=int, default=range(1, len(ROWS) + 1), help="by number, from 1")
    add("--workloads", nargs="+", default=["box2d", "box2d-rain"], choices=[
        row.name for row in WORKLOADS if row.program == GAME and not row.whole_program])
    add("--runs", type=int, default=15, help="the best of this many counts")
    return parser.parse_args()


def copy_rival(source: pathlib.Path, folder: pathlib.Path) -> None:
    """In the copy, the macro that asks our output for the offset of Windows does so too."""
    shutil.copytree(source, folder, dirs_exist_ok=True)
    for header in folder.glob("*_init.h"):
        header.write_text(re.sub(r"#if .*(?=\n#define REX_PHYS_HOST_OFFSET)", "#if XL_SHIFTED_VIEW",
                                 header.read_text()))


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.output: pathlib.Path = arguments.output.resolve() / "rexglue"
        self.output.mkdir(parents=True, exist_ok=True)
        self.executable = arguments.corpus / f"{GAME}.xex"
        self.image = self.output / "image"
        self.symbols = build.read_symbols(arguments.symbols / f"{GAME}.symbols.tsv")
        run(arguments.tool, "unpack", self.executable, "-o", self.image)
        for column in arguments.columns:
            if column in RIVAL_COLUMNS:
                copy_rival(arguments.rexglue / column, self.output / column)
            else:
                self.generate(column)

    def generate(self, column: str) -> None:
        config = self.output / f"{column}.toml"
        config.write_text(
            f"file_path = {json.dumps(str(self.executable), ensure_ascii=False)}\n"
            f'out_directory_path = "{column}"\nsealed = {json.dumps(column == "sealed")}\n'
            f"hookable = {json.dumps(build.overridden_functions(GAME, self.symbols))}\n")
        run(self.arguments.tool, "codegen", config)

    def build(self, workload: Workload, column: str, processor: str) -> pathlib.Path:
        generated = self.output / column
        folder = self.output / "builds" / re.sub(r"\W+", "-", f"{column} {processor}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "ppc_recomp_shared.h").write_text(
            f'#include "{next(generated.glob("*_init.h")).name}"\n#include "rexglue.h"\n')
        options = shlex.split(f"{PORT_OPTIONS} {processor} {self.arguments.sdk_options}")
        toolchain = Toolchain(self.arguments.compiler, options, self.output / "objects",
                              shlex.split(self.arguments.sdk_libraries))
        note(f"{workload.name}, {COLUMNS[column]}, {processor}: building")
        return build.build_recompiled(workload, self.symbols, generated, folder, toolchain)

    def table(self, workload: Workload) -> str:
        columns = self.arguments.columns
        rows = [list(ROWS)[number - 1] for number in self.arguments.rows]
        cells = {(row, column): (column, ROWS[row][column not in RIVAL_COLUMNS])
                 for row in rows for column in columns}
        commands = {
            " ".join(cell): [self.build(workload, *cell), self.image,
                             *map(pathlib.Path, workload.scene)]
            for cell in dict.fromkeys(cells.values())
        }
        times = time_in_turns(workload, commands, self.arguments.runs, rival=next(iter(commands)))

        def text(row: str, column: str) -> str:
            seconds = times[" ".join(cells[row, column])]
            rival = times[" ".join(cells[row, "flags"])] if "flags" in columns else None
            return f"{seconds * 1000:.1f} ms" + (f" ({rival / seconds:.2f}x)" if rival else "")

        lines = [[workload.name, *(COLUMNS[column] for column in columns)],
                 ["---", *["--:"] * len(columns)],
                 *([row, *(text(row, column) for column in columns)] for row in rows)]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> int:
    arguments = parse_arguments()
    needs_rival = set(RIVAL_COLUMNS) & set(arguments.columns)
    if not (arguments.corpus and arguments.symbols) or needs_rival and not arguments.rexglue:
        note("On the ReXGlue SDK: skipped; set XENOLITH_CORPUS, SYMBOLS and REXGLUE")
        return 0
    try:
        bench = Bench(arguments)
        for workload in WORKLOADS:
            if workload.name in arguments.workloads:
                print(bench.table(workload))
    except (Failure, OSError) as error:
        note(f"bench: {error}")
        return 1
    print(f"CPU time, best of {arguments.runs}; speed is relative to ReXGlue with all its flags. "
          f"{arguments.compiler} {PORT_OPTIONS}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
