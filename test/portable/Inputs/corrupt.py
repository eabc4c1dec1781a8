"""Gives hlo-run bytecode with one fault of each kind that MLIR's own reader does not look for."""

import subprocess

HUGE = 1 << 60
STRINGS, DIALECTS, ENTRIES, OFFSETS, OPS, PROPERTIES = 0, 1, 2, 3, 4, 8


def pack(*fields):
    """Numbers in their short or their longest form, and bytes as they are."""

    def number(n):
        return bytes([n << 1 | 1]) if n < 128 else b"\0" + n.to_bytes(8, "little")

    return b"".join(field if isinstance(field, bytes) else number(field) for field in fields)


def section(kind, contents):
    return pack(bytes([kind]), len(contents), contents)


def bytecode(attribute=(7,), types=((5,),), body=(1, 0, 0), changed=()):
    """A module with `attribute` and `body`. It is attribute 2, and the first of `types` is type 0."""
    names = [b"builtin\0", b"module\0", b"a.b\0", b"unrealized_conversion_cast\0"]
    groups = [[pack(15), pack(2, 2), pack(*attribute), pack(1, 1, 1, 2)], [pack(*fields) for fields in types]]
    sizes = [pack(0, len(group), *(len(entry) << 1 | 1 for entry in group)) for group in groups]
    sections = {
        STRINGS: pack(len(names), *map(len, reversed(names)), *names),
        DIALECTS: pack(1, 0, 2, 0, 2, 1 << 1 | 1, 3 << 1 | 1),
        ENTRIES: pack(*groups[0], *groups[1]),
        OFFSETS: pack(*map(len, groups), *sizes),
        OPS: pack(1 << 1, 0, b"\x11", 0, 3, 1 << 1 | 1, section(OPS, pack(*body))),
        PROPERTIES: pack(0),
    } | dict(changed)
    return pack(b"ML\xefR", 6, b"test\0", *(section(*item) for item in sections.items()))


def ordered(*pair):
    """A body with a value that is used twice, and a move within its list of uses."""
    return (1, 2, 2 << 1, 1, b"\x22", 0, 1, 0, 2 << 1 | 1, *pair, 1, b"\x06", 0, 1, 0, 2, 0, 0)


def nested(depth):
    return (1, 0, 0) if depth == 0 else (1, 0, 1 << 1, pack(0, b"\x10", 0, 1 << 1, *nested(depth - 1)))


F32, I128 = (5,), (0, 128 << 2)
SOUND = "no public function"
CASES = [
    (SOUND, bytecode()),
    (SOUND, bytecode(attribute=(8, 0, 2, 2, 2), types=[I128])),
    (SOUND, bytecode(attribute=(18, 0, 8, b"12345678"), types=[(13, 1, 4, 1), F32])),
    (SOUND, bytecode(body=ordered(1, 1))),
    ("cut short", bytecode()[:-1]),
    ("table of strings", bytecode(changed={STRINGS: pack(HUGE)})),
    ("table of strings", bytecode(changed={STRINGS: pack(1, 0)})),
    ("table of dialects", bytecode(changed={DIALECTS: pack(HUGE)})),
    ("table of dialects", bytecode(changed={DIALECTS: pack(1, 0, HUGE)})),
    ("table of properties", bytecode(changed={PROPERTIES: pack(HUGE)})),
    ("table of attributes", bytecode(changed={OFFSETS: pack(HUGE, 0)})),
    ("table of attributes", bytecode(changed={OFFSETS: pack(1, 0, 0, 99, *[0] * 99)})),
    ("list of ops", bytecode(changed={OPS: pack(1, 1, 0, b"\0")})),
    ("list of ops", bytecode(body=(HUGE, 0, 0))),
    ("list of ops", bytecode(body=(1, (1 << 32) - 1, 0))),
    ("list of ops", bytecode(body=(1, 1, 1 << 1, 1, b"\x02", 0, HUGE))),
    ("list of ops", bytecode(body=ordered(1 << 30, 0))),
    ("list of ops", bytecode(body=nested(600))),
    ("attempting to parse", bytecode(attribute=(0, HUGE))),
    ("attempting to parse", bytecode(attribute=(8, 0, HUGE), types=[I128])),
    ("attempting to parse", bytecode(attribute=(6, 0), types=[(15, HUGE)])),
    ("contains itself", bytecode(attribute=(0, 1, 2))),
    ("contains itself", bytecode(attribute=(10, 2, 2))),
    ("contains itself", bytecode(attribute=(6, 0), types=[(15, 1, 0)])),
    ("has the key", bytecode(attribute=(1, 2, 1, 0, 1, 0))),
    ("a number cannot be of type", bytecode(attribute=(8, 0, 0))),
    ("cannot have the width", bytecode(attribute=(6, 0), types=[(0, HUGE)])),
    ("invalid element type", bytecode(attribute=(6, 0), types=[(9, 1), (12,)])),
    ("cannot have 1 bytes", bytecode(attribute=(18, 0, 1, b"1"), types=[(13, 1, 100, 1), F32])),
    ("cannot have these 4 bytes", bytecode(attribute=(17, 0, 1 << 30, 4, b"1234"))),
]

if __name__ == "__main__":
    for number, (cause, contents) in enumerate(CASES):
        done = subprocess.run(["hlo-run", "-"], input=contents, capture_output=True, timeout=60)
        assert done.returncode == 1 and cause.encode() in done.stderr, (number, cause, done)
