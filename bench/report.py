"""The table and the chart. Speeds are relative to the rival."""
import math
import statistics
from typing import Callable, Iterator, Optional

from workloads import WORKLOADS

Times = dict[str, float]
Rows = dict[str, Times]
Average = Callable[[list[float]], float]

# Each column's heading and colour.
STYLES = {
    "exact": ("ours exact", "#1a66c2"),
    "profile": ("ours, profile", "#0b3570"),
    "fast": ("ours fast", "#6db3f2"),
    "open": ("ours open", "#2e9e83"),
    "rival": ("rival", "#d9730d"),
    "rival-profile": ("rival, profile", "#f2b279"),
    "native": ("native", "#b4b9c0"),
}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 150, 60, 84, 12, 10
LONGEST_BAR = 6  # A native routine may be tens of times faster, which would dwarf the rest


def speed(times: Times, column: str) -> Optional[float]:
    return times["rival"] / times[column] if {column, "rival"} <= times.keys() else None


def speeds(rows: Rows, column: str) -> list[float]:
    return list(filter(None, (speed(times, column) for times in rows.values())))


def sections(rows: Rows) -> Iterator[tuple[Rows, Rows, str, Average]]:
    """Rows to show, and the average that follows them: its rows, its name and its kind."""
    unread = {row.name: rows[row.name] for row in WORKLOADS if row.unread and row.name in rows}
    tuned = {name: times for name, times in rows.items() if name not in unread}
    yield tuned, tuned, "geometric mean", statistics.geometric_mean
    yield {}, tuned, "median", statistics.median
    yield unread, unread, "unread mean", statistics.geometric_mean
    if tuned and unread:
        yield {}, rows, "mean of all", statistics.geometric_mean
        yield {}, rows, "median of all", statistics.median


def table(rows: Rows, columns: list[str]) -> str:
    def line(name: str, cells: list[str]) -> str:
        return f"| {name:<14} |" + "".join(f" {cell:>17} |" for cell in cells)

    def cell(times: Times, column: str) -> str:
        if column not in times:
            return "-"
        ratio = speed(times, column)
        return f"{times[column] * 1000:.1f} ms" + (f" ({ratio:.2f}x)" if ratio else "")

    def summary(averaged: Rows, column: str, average: Average) -> str:
        ratios = speeds(averaged, column)
        share = f"({len(ratios)} rows) " if len(ratios) < len(averaged) else ""
        return f"{share}{average(ratios):.2f}x" if ratios else "-"

    lines = [line("Workload", [STYLES[column][0] for column in columns]),
             line("-" * 14, ["-" * 16 + ":"] * len(columns))]
    for shown, averaged, title, average in sections(rows):
        lines += [line(name, [cell(times, column) for column in columns])
                  for name, times in shown.items()]
        if len(averaged) > 1:
            lines.append(line(title, [summary(averaged, column, average) for column in columns]))
    return "\n".join(lines)


def bar_groups(rows: Rows, columns: list[str]) -> Iterator[tuple[str, dict[str, float], bool]]:
    """A name, the speed of each column, and whether they are averages."""
    def averages(averaged: Rows, average: Average) -> dict[str, float]:
        ratios = {column: speeds(averaged, column) for column in columns}
        return {column: average(some) for column, some in ratios.items() if some}

    for shown, averaged, title, average in sections(rows):
        for name, times in shown.items():
            yield name, averages({name: times}, average), False
        if len(averaged) > 1:
            yield title, averages(averaged, average), True


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{colour}"/>'


def chart(rows: Rows, columns: list[str]) -> str:
    """An SVG with a bar for each speed. Every row must have the rival's time."""
    columns = [column for column in columns if column != "rival"]
    groups = list(bar_groups(rows, columns))
    limit = min(LONGEST_BAR, math.ceil(max(max(group[1].values(), default=1) for group in groups)))
    unit, pitch = (WIDTH - LEFT - RIGHT) / limit, len(columns) * BAR + GAP
    bottom = TOP + len(groups) * pitch
    back = [text(16, 26, "Speed relative to XenonRecomp with all eight flags (longer is faster)",
                 'font-size="15" font-weight="bold"')]
    front = []
    for index, column in enumerate([*columns, "rival"]):
        heading, colour = STYLES[column]
        back += [box(16 + 104 * index, 41, BAR, BAR, colour),
                 text(34 + 104 * index, 51, heading)]
    for step in range(1, limit + 1):
        x = LEFT + step * unit
        front += [text(x, TOP - 8, f"{step}×", 'text-anchor="middle"'),
                  box(x, TOP, 1, bottom - TOP, "#dde1e6")]
    for index, (name, ratios, is_mean) in enumerate(groups):
        top = TOP + index * pitch
        weight = 'font-weight="bold"' if is_mean else ""
        back += [box(0, top, WIDTH, pitch, "#eef1f5")] * is_mean
        front.append(text(LEFT - 10, top + pitch / 2 + 4, name, f'text-anchor="end" {weight}'))
        for column, ratio in ratios.items():
            y, length = top + GAP / 2 + columns.index(column) * BAR, min(ratio, limit) * unit
            label = f"{'» ' if ratio > limit else ''}{ratio:.2f}"
            front += [box(LEFT, y, length, BAR - 1, STYLES[column][1]),
                      text(LEFT + max(length, unit) + 5, y + 9, label, f'font-size="10" {weight}')]
    front.append(box(LEFT + unit - 1, TOP, 2, bottom - TOP, STYLES["rival"][1]))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + GAP}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        box(0, 0, WIDTH, bottom + GAP, "#ffffff"), *back, *front, "</svg>\n",
    ])
