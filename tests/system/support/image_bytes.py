"""Reading and changing the fields of an executable."""
import struct

HEADER_SIZE, SECURITY = 8, 16  # Where a XEX has the size of its header, and its security block
IMPORTS = 0x103FF


def word(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset:offset + 4], "big")


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def with_bytes(data: bytes, offset: int, new: bytes) -> bytes:
    return data[:offset] + new + data[offset + len(new):]


def with_word(data: bytes, offset: int, value: int) -> bytes:
    return with_bytes(data, offset, words(value))


def flipped(data: bytes, offset: int, bits: int = 1) -> bytes:
    return with_bytes(data, offset, bytes([data[offset] ^ bits]))


def entry_field(xex: bytes, key: int) -> int:
    """Where the header has the value of an entry, or the offset of that."""
    return next(at + 4 for at in range(24, 24 + 8 * word(xex, 20), 8) if word(xex, at) == key)


def without_digests(xex: bytes) -> bytes:
    """Blank digests are not checked, which lets changed bytes reach the code behind them."""
    for field in (0x114, 0x164):
        xex = with_bytes(xex, word(xex, SECURITY) + field, bytes(20))
    return xex


def with_import_records(xex: bytes, *libraries: list[int]) -> bytes:
    """The file with a new import table, in which each list is records of xboxkrnl.exe."""
    table = words(16, 1) + b"xboxkrnl.exe".ljust(16, b"\0") + b"".join(
        words(40 + 4 * len(records), *[0] * 8, len(records), *records) for records in libraries)
    size = word(xex, HEADER_SIZE)
    xex = with_word(without_digests(xex), entry_field(xex, IMPORTS), size)
    xex = with_word(xex, HEADER_SIZE, size + 4 + len(table))
    return xex[:size] + words(4 + len(table)) + table + xex[size:]
