"""What `xenolith analyze --json` says about a program, in a form that is easy to assert on."""
import json
from typing import Any

from support.harness import xenolith


def ladder(prefix: str, rung: str, tail: str, registers: range = range(14, 32)) -> str:
    """In `rung`, {n} is the register's number."""
    rungs = (f"{prefix}{number}: {rung.format(n=number)}" for number in registers)
    return "\n".join([*rungs, f"{tail}; blr"])


GPR_LADDERS = "\n".join([
    ladder("save_", "std r{n},-8*(33-{n})(r1)", "stw r12,-8(r1)"),
    ladder("restore_", "ld r{n},-8*(33-{n})(r1)", "lwz r12,-8(r1); mtlr r12"),
])


class Analysis:
    def __init__(self, *arguments: object, status: int = 0) -> None:
        result = xenolith("analyze", "--json", *arguments, status=status)
        self.messages = result.stderr
        self.report: dict[str, Any] = json.loads(result.stdout)
        self.functions = {row["address"]: row for row in self.report["functions"]}
        self.tables = {row["address"]: row for row in self.report["jump_tables"]}
        self.branches = {row["address"]: row["kind"] for row in self.report["computed_branches"]}

    def targets(self, address: int) -> list[int]:
        return list(self.tables[address]["targets"])
