"""XexGetModuleSection finds what the XEX header lists."""
from support import guest
from support.harness import TestCase
from support.image_bytes import HEADER_SIZE, entry_field, with_bytes, with_word, without_digests
from support.image_bytes import word, words
from support.running import run_guest

SOURCE = r"""
int XexGetModuleHandle(), XexGetModuleSection(), DbgPrint();
const char text[] = "firstsecond";

static void show(unsigned module, const char *name)
{
    const char *start = "";
    int size = 0, status = XexGetModuleSection(module, name, &start, &size);
    DbgPrint("%X %.*s\n", status, size, start);
}

int _start(void)
{
    unsigned module;
    XexGetModuleHandle(0, &module);
    show(module, "4D5307E6"), show(module, "media"), show(module, "4D5307E"), show(1, "media");
    return 0;
}
"""


def with_resources(xex: bytes, rows: bytes) -> bytes:
    """The table takes the place of the stack size, which a program can do without."""
    size = word(xex, HEADER_SIZE)
    xex = with_bytes(without_digests(xex), entry_field(xex, 0x20200) - 4, words(0x2FF, size))
    xex = with_word(xex, HEADER_SIZE, size + 4 + len(rows))
    return xex[:size] + words(4 + len(rows)) + rows + xex[size:]


class Resources(TestCase):
    def test_each_is_found_by_its_whole_name(self) -> None:
        program = guest.xex(self.folder, c=SOURCE)
        rows = (b"4D5307E6" + words(program["text"], 5)
                + b"media\0\0\0" + words(program["text"] + 5, 6))
        program.path.write_bytes(with_resources(program.path.read_bytes(), rows))
        self.assertEqual(run_guest(program.path).stdout.splitlines(),
                         ["0 first", "0 second", "C0000225 ", "C0000008 "])
