"""The commands of docs/tutorial.md, as they are written."""
import re
import shutil

from manual.test_demo import pixel_rows
from support.harness import BUILD, ROOT, TestCase, run

WIDTH = 320


def colours(png: bytes) -> set[bytes]:
    rows, length = pixel_rows(png), 1 + 3 * WIDTH
    return {rows[start + 1 + 3 * column:start + 4 + 3 * column]
            for start in range(0, len(rows), length) for column in range(WIDTH)}


class Tutorial(TestCase):
    def test_it_ends_with_a_grey_picture(self) -> None:
        # A checkout in which `make` has nothing left to do.
        checkout = self.folder / "xenolith"
        for name in ("examples", "scripts", "tools"):
            shutil.copytree(ROOT / name, checkout / name)
        (checkout / "Makefile").write_text("all:\n")
        (checkout / "build").mkdir()
        for name in ("xenolith", "xexpack"):
            (checkout / "build" / name).symlink_to(BUILD.resolve() / name)

        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        run("bash", "-e", "-c", "".join(blocks), cwd=checkout)
        first, grey = (colours((checkout / "build/tutorial" / name / "picture.png").read_bytes())
                       for name in ("xenolith-output", "grey"))
        self.assertGreater(sum(len(set(colour)) > 1 for colour in first), 1000)
        self.assertGreater(len(grey), 100)
        self.assertEqual([colour for colour in grey if len(set(colour)) > 1], [])
