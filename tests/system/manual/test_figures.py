"""The README's figures are those of the pages that hold the benchmark's output."""
import re
import sys
import unittest

from support.harness import ROOT

sys.path.append(str(ROOT / "bench"))

import readme  # noqa: E402
import report  # noqa: E402


class Figures(unittest.TestCase):
    def test_the_benchmarks_own_table_is_understood(self) -> None:
        times = {"box2d": {"rival": 8.0, "exact": 4.0, "profile": 3.2, "fast": 2.0},
                 "dots": {"rival": 1.0, "exact": 2.0, "profile": 2.5, "fast": 1.0}}
        printed = report.table(times, ["exact", "profile", "fast", "rival"])
        self.assertEqual(readme.table(readme.read_speeds(printed)).splitlines()[2:],
                         ["| Box2D in a real game | 2.00 | 2.50 | 4.00 |",
                          "| Geometric mean of 2 workloads | 1.00 | 1.00 | 2.00 |",
                          "| The slowest, `dots` | 0.50 | 0.40 | 1.00 |"])

    def test_the_table_is_up_to_date(self) -> None:
        self.assertTrue(readme.README.read_text() == readme.updated(), "run bench/readme.py")

    def test_each_other_figure_is_on_the_page_that_its_paragraph_links_to(self) -> None:
        section = readme.README.read_text().split("\n## Figures\n")[1].split("\n## ")[0]
        for paragraph in readme.TABLE.sub("", section).split("\n\n"):
            pages = "".join((ROOT / name).read_text()
                            for name in re.findall(r"\]\(([^)#]+)", paragraph))
            number = r"\b\d+(?:[.,]\d+)*"
            self.assertLessEqual(set(re.findall(number, paragraph)), set(re.findall(number, pages)))
