"""A place to follow the manual's commands in."""
import pathlib
import shutil

from support.harness import BUILD, ROOT


def make_checkout(folder: pathlib.Path) -> pathlib.Path:
    """A checkout in which `make` has nothing left to do."""
    checkout = folder / "xenolith"
    for name in ("examples", "scripts", "tools"):
        shutil.copytree(ROOT / name, checkout / name)
    (checkout / "Makefile").write_text("all:\n")
    (checkout / "build").mkdir()
    for name in ("xenolith", "xexpack"):
        (checkout / "build" / name).symlink_to(BUILD / name)
    return checkout
