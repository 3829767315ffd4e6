"""The guides' `sh` blocks as they are written, against the `text` block after each.

Their `console` blocks need a debugger, a profiler or the real SDK, and are not run.
"""
import os
import re

from support.checkout import make_checkout
from support.harness import BUILD, ROOT, TestCase, run

END_OF_BLOCK = "-- end of block --"


def without_addresses(text: str) -> list[str]:
    """Its lines. Another version of the guest's compiler would move everything."""
    return re.sub(r"[0-9A-F]{8}", "ADDRESS", text).splitlines()


class Guides(TestCase):
    def follow(self, name: str, level: str = "-O0") -> None:
        page = (ROOT / "docs/guides" / name).read_text()
        steps = re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", page, re.DOTALL)
        self.assertTrue(steps)
        script = "exec 2>&1\n" + "".join(f"{step[0]}echo '{END_OF_BLOCK}'\n" for step in steps)
        environment = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}",
                                    "CFLAGS": "-O0", "CXXFLAGS": level}
        printed = run("bash", "-e", "-c", script, cwd=make_checkout(self.folder), env=environment,
                      timeout=600).stdout
        self.assertNotRegex(printed, r"\.toml\S* warning:")  # As for a misplaced key
        for (commands, shown), output in zip(steps, printed.split(END_OF_BLOCK)):
            for line in without_addresses(shown):
                self.assertIn(line, without_addresses(output), commands)

    def test_finding_code(self) -> None:
        self.follow("finding-code.md")

    def test_switching_from_xenonrecomp(self) -> None:
        self.follow("from-xenonrecomp.md")

    def test_switching_from_rexglue(self) -> None:
        self.follow("from-rexglue.md")

    def test_hooks(self) -> None:
        self.follow("hooks.md")

    def test_new_versions(self) -> None:
        self.follow("new-versions.md")

    def test_debugging(self) -> None:
        self.follow("debugging.md", "-O1")  # At which the override leaves no frame

    def test_making_it_fast(self) -> None:
        self.follow("making-it-fast.md")

    def test_shipping(self) -> None:
        self.follow("shipping.md")

    def test_the_messages_to_look_up_are_in_the_sources(self) -> None:
        sources = "".join(path.read_text(errors="replace") for folder in ("src", "runtime")
                          for path in (ROOT / folder).rglob("*") if path.is_file())
        joined = re.sub(r'"\s+"', "", sources)  # A literal may go on in the next line
        section = (ROOT / "docs/guides/debugging.md").read_text().split("\n## Messages")[1]
        cells = re.findall(r"^\| (`.*?`) \|", section.split("\n## ")[0], re.MULTILINE)
        messages = re.findall(r"`(.*?)`", "".join(cells))
        self.assertTrue(messages)
        self.assertEqual([message for message in messages if message not in joined], [])
