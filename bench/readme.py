"""Rewrites the README's table of speeds from the benchmark's tables in the manual."""
import pathlib
import re
import statistics

from workloads import WORKLOADS

ROOT = pathlib.Path(__file__).resolve().parents[1]
README, PERFORMANCE = ROOT / "README.md", ROOT / "docs/reference/performance.md"
TABLE = re.compile(r"(?m)^\| Speed against XenonRecomp .*\n(?:\|.*\n)+")
COLUMNS = {"ours exact": "Exact, the default", "ours, profile": "Exact, with a profile",
           "ours fast": "With the `fast` settings"}

Speeds = dict[str, dict[str, float]]  # By workload and column


def read_speeds(page: str) -> Speeds:
    """A cell ends in the speed, as in "62.3 ms (1.97x)". A workload's first row counts."""
    names = {workload.name for workload in WORKLOADS}
    speeds: Speeds = {}
    for table in re.findall(r"(?m)(?:^\|.*\n)+", page):
        headings, *rows = ([cell.strip(" `").lower() for cell in line.split("|")[1:-1]]
                           for line in table.splitlines())
        for row in rows:
            cells = dict(zip(headings, row))
            if row[0] in names and "ours exact" in cells:
                speeds.setdefault(row[0], {
                    column: float(found[1]) for column in COLUMNS
                    if (found := re.search(r"(\d+\.\d+)(x\)?)?$", cells.get(column, "")))})
    return speeds


def table(speeds: Speeds) -> str:
    def row(title: str, names: list[str]) -> str:
        columns = ([speeds[name].get(column, 0.0) for name in names] for column in COLUMNS)
        cells = (f"{statistics.geometric_mean(some):.2f}" if all(some) else "-" for some in columns)
        return f"| {title} | {' | '.join(cells)} |\n"

    slowest = min(speeds, key=lambda name: speeds[name]["ours exact"])
    return (f"| Speed against XenonRecomp | {' | '.join(COLUMNS.values())} |\n"
            f"|---|{'--:|' * len(COLUMNS)}\n"
            + row("Box2D in a real game", ["box2d"])
            + row(f"Geometric mean of {len(speeds)} workloads", list(speeds))
            + row(f"The slowest, `{slowest}`", [slowest]))


def updated() -> str:
    figures = table(read_speeds(PERFORMANCE.read_text(encoding="utf-8")))
    before, after = TABLE.split(README.read_text(encoding="utf-8"))
    return f"{before}{figures}{after}"


if __name__ == "__main__":
    README.write_text(updated(), encoding="utf-8")
