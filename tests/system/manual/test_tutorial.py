"""The commands of docs/guides/tutorial.md, as they are written."""
import re

from rexglue import sdk
from support.checkout import make_checkout
from support.harness import ROOT, TestCase, run

# From examples/bricks
WIDTH, HEIGHT, PADDLE_ROW, PADDLE_COLOUR = 640, 360, 335, bytes.fromhex("0080D0FF")


def paddle(picture: bytes) -> tuple[int, int]:
    """Its left edge and its width."""
    row = picture[4 * WIDTH * PADDLE_ROW:][:4 * WIDTH]
    return row.find(PADDLE_COLOUR) // 4, row.count(PADDLE_COLOUR)


@sdk.needs_stand_in  # Which has a player
class Tutorial(TestCase):
    def test_the_game_plays_and_ends_with_a_wide_paddle(self) -> None:
        checkout = make_checkout(self.folder)
        page = (ROOT / "docs/guides/tutorial.md").read_text()
        blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
        screen = self.folder / "screen"
        environment = sdk.environment() | {"STAND_IN_SCREEN": str(screen), "CXXFLAGS": "-O0",
                                           "XDG_CACHE_HOME": str(self.folder / "cache")}
        result = run("bash", "-e", "-c", "".join(blocks), cwd=checkout, env=environment,
                     timeout=600)
        self.assertEqual(result.stderr.count("the example hook runs"), 2)
        shown, size = screen.read_bytes(), 4 * WIDTH * HEIGHT
        pictures = [shown[start:start + size] for start in range(0, len(shown), size)]
        # Each run has two pictures, in which the paddle moves right from the middle by 8 pixels.
        self.assertEqual([paddle(picture) for picture in pictures],
                         [(WIDTH // 2 + moved - width // 2, width)
                          for width in (80, 80, 240) for moved in (8, 16)])
