"""The example of `make demo`, at a small size, against a native build of the same source."""
import struct
import zlib

from support.harness import BUILD, ROOT, TestCase, run
from support.running import run_guest

WIDTH, HEIGHT = 160, 90


def pixel_rows(png: bytes) -> bytes:
    data, offset = b"", 8
    while offset < len(png):
        end = offset + 8 + struct.unpack_from(">I", png, offset)[0]
        if zlib.crc32(png[offset + 4:end]) != struct.unpack_from(">I", png, end)[0]:
            raise AssertionError(f"the chunk at {offset} fails its CRC")
        if png[offset + 4:offset + 8] == b"IDAT":
            data += png[offset + 8:end]
        offset = end + 4
    return zlib.decompress(data)


class Demo(TestCase):
    def test_recompiled_ray_tracer_draws_the_native_picture(self) -> None:
        run("make", "-C", ROOT / "examples" / "raytracer", "xex", "native", f"OUTPUT={self.folder}",
            f"XEXPACK={BUILD / 'xexpack'}", f"DEFINES=-DWIDTH={WIDTH} -DSAMPLES=4")
        native = run(self.folder / "raytracer", cwd=self.folder)
        recompiled = run_guest(self.folder / "raytracer.xex", "--write-folder", self.folder / "out")
        self.assertEqual(recompiled.stdout, native.stdout)
        picture = (self.folder / "out" / "picture.png").read_bytes()
        self.assertEqual(picture, (self.folder / "picture.png").read_bytes())
        rows = pixel_rows(picture)
        self.assertEqual(len(rows), HEIGHT * (1 + 3 * WIDTH))
        self.assertGreater(len(set(rows)), 200)
