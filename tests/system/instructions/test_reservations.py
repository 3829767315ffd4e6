"""Conditional stores between threads, on a port's own runtime. The rules are the architecture's,
with the console's lines of 128 bytes."""
from support import batch, harness
from support.batch import Build
from support.harness import run
from support.platforms import ARM64, WINDOWS

ROUTINES = [f"{name} r3,0,r4; blr" for name in ("lwarx", "stwcx.", "ldarx", "stdcx.")]
LOSING = "same value", "start of line", "end of line", "plain store", "second view", "third view"
KEEPING = "only reserved", "without reservation", "failed store", "other lines"


class Reservations(harness.TestCase):
    def check(self, build: Build, interruptions: int) -> None:
        batch.translate(self.folder, ROUTINES, build)
        host = build.link(self.folder, batch.HOSTS / "reservations.cpp")
        self.assertEqual(run(*host, interruptions, timeout=120).stdout.splitlines(), [
            *(f"{name}: failed failed" for name in LOSING),
            *(f"{name}: stored stored" for name in KEEPING),
            "0 late stores, 0 lost",
        ])

    def test_by_default(self) -> None:
        self.check(Build(), 3000)

    @harness.extended
    def test_on_arm64(self) -> None:
        self.check(Build(ARM64, ("-O1",)), 200)

    @harness.extended
    def test_on_windows(self) -> None:
        self.check(Build(WINDOWS, ("-O1",)), 300)
