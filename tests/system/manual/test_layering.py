"""A folder of src/ includes only itself and the folders above it in the architecture page."""
import re
import unittest

from support.harness import ROOT

SOURCES = ROOT / "src"
ORDER = re.findall(r"(?m)^\| `src/(\w+)` \|", (ROOT / "docs/internals/architecture.md").read_text())
INCLUDE = re.compile(r'(?m)^#\s*include "([^"/]+)/')


class Layering(unittest.TestCase):
    def test_the_table_lists_every_folder(self) -> None:
        self.assertCountEqual(ORDER, [path.name for path in SOURCES.iterdir() if path.is_dir()])

    def test_includes_point_upwards(self) -> None:
        wrong = [
            f"{path.relative_to(ROOT)} includes from {included}"
            for rank, folder in enumerate(ORDER)
            for path in (SOURCES / folder).rglob("*") if path.suffix in (".c", ".cpp", ".h")
            for included in INCLUDE.findall(path.read_text()) if included not in ORDER[:rank + 1]
        ]
        self.assertEqual(wrong, [])
