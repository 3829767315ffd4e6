"""Analysis of real programs with no configuration, against what is known of them."""
import json
import pathlib
import re

from support.analysis import Analysis
from support.harness import CORPUS, SHARED, TestCase, needs_corpus, xenolith


def numbers(texts: list[str]) -> list[int]:
    return [int(text, 16) for text in texts]


@needs_corpus
class Corpus(TestCase):
    def words(self, path: pathlib.Path) -> tuple[int, bytes]:
        xenolith("unpack", path, "-o", self.folder / "image")
        base = re.search(r"Base +0x(\w+)", xenolith("info", path).stdout)
        assert base
        return int(base[1], 16), (self.folder / "image").read_bytes()

    def check_tables(self, analysis: Analysis, expected: dict[str, list[str]], base: int,
                     image: bytes) -> None:
        self.assertEqual(sorted(analysis.tables), sorted(numbers(list(expected))))
        for branch, texts in expected.items():
            address, listed = int(branch, 16), numbers(texts)
            found = analysis.targets(address)
            self.assertEqual(found, listed[:len(found)], branch)
            if len(found) < len(listed):
                # The list runs on into what follows; the code's own cmplwi cr6,rN,LAST says so.
                before = image[address - base - 160:address - base]
                limits = [int.from_bytes(before[at + 2:at + 4], "big")
                          for at in range(0, len(before), 4) if before[at] == 0x2B]
                self.assertIn(len(found) - 1, limits, branch)
                self.assertNotIn(len(listed) - 1, limits, branch)

    def test_known_functions_and_tables_are_found(self) -> None:
        for facts in sorted((SHARED / "corpus" / "expected").glob("*.json")):
            with self.subTest(facts.stem):
                expected = json.loads(facts.read_text())
                path = CORPUS / f"{facts.stem}.xex"
                analysis = Analysis(path)
                known = numbers([*expected["symbols"], *expected["pointer_targets"]])
                self.assertEqual(set(known) - set(analysis.functions), set())
                base, image = self.words(path)
                self.check_tables(analysis, expected["jump_tables"], base, image)
                starts = {image[address - base:address - base + 4]
                          for address in analysis.functions}
                self.assertFalse(starts & {bytes(4), bytes.fromhex("60000000")})

    def test_nothing_is_unexplained_and_no_case_is_a_function(self) -> None:
        for path in sorted([*CORPUS.glob("*.xex"), *CORPUS.glob("*.elf")]):
            with self.subTest(path.name):
                analysis = Analysis(path)
                self.assertEqual(analysis.messages, "")
                self.assertNotIn("unexplained", analysis.branches.values())
                labels = {target for branch in analysis.tables
                          for target in analysis.targets(branch)}
                self.assertEqual(labels & set(analysis.functions), set())

    def test_the_game(self) -> None:
        analysis = Analysis(CORPUS / "hillclimb-box2d.xex")
        self.assertLessEqual(len(analysis.functions), 7600)
        kinds = [function["kind"] for function in analysis.functions.values()]
        # Six ladders of 18 rungs and two of 64
        self.assertEqual([kinds.count(kind) for kind in ("ladder", "setjmp", "longjmp")],
                         [6 * 18 + 2 * 64, 1, 1])
