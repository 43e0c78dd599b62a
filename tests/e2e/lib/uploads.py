"""Archives that are tidied, and archives that are refused."""
import os
import tarfile
import zipfile

from helpers import make_tar, make_zip

CLEAN = {"main.c": "a", "lib/é.h": "b"}


def within(folder, files=CLEAN):
    return {folder + name: content for name, content in files.items()}


def with_flag(archive, offset, bits):
    """Sets bits in a field of the first entry's central header."""
    at = archive.index(b"PK\1\2") + offset
    return archive[:at] + bytes([archive[at] | bits]) + archive[at + 1:]


def encrypted(archive):
    return with_flag(archive[:6] + bytes([archive[6] | 1]) + archive[7:], 8, 1)


MESSY = {
    "wrapped": make_zip(within("project/")),
    "wrapped twice": make_zip(within("a/b c/") | {"empty/": ""}),
    "Finder": make_zip(within("p/") | {"__MACOSX/p/._main.c": "x", "p/.DS_Store": "x", "._p": "x"}),
    "with .git": make_zip(CLEAN | {".git/config": "x", "lib/__pycache__/x.pyc": "x"}),
    "backslashes": make_zip({"p\\": "", "p\\main.c": "a", "p\\lib\\é.h": "b"}),
    "decomposed accents": make_zip({"main.c": "a", "lib/e\u0301.h": "b"}),
    "code page 437": make_zip({"main.c": "a", "lib/X.h": "b"}).replace(b"lib/X.h", b"lib/\x82.h"),
    "zip in a zip": make_zip({"p/inner.zip": make_zip(within("p/"))}),
    "tar from dot": make_tar(within("./")),
    "tar.xz": make_tar(CLEAN, "w:xz"),
    "BOM": make_zip(CLEAN | {"main.c": b"\xef\xbb\xbfa"}),
}
REFUSED = {
    "parent folder": (make_zip({"../evil.c": "x"}), "leads out of the archive"),
    "parent by backslash": (make_zip({"a/b\\..\\..\\..\\evil.c": "x"}), "leads out of the archive"),
    "absolute": (make_tar({"/etc/evil": "x"}), "is an absolute path"),
    "absolute link": (make_tar(CLEAN, links={"l": "/etc/passwd"}), "The link 'l' points outside"),
    "climbing link": (make_tar(CLEAN, links={"lib/l": "../../x"}), "The link 'lib/l' points outside"),
    "link through a link": (make_tar(CLEAN, links={"lib/up": "..", "l": "lib/up/.."}), "The link 'l' points outside"),
    "link out of the wrapper": (make_tar(within("p/"), links={"p/l": "../x"}), "The link 'l' points outside"),
    "file below a link": (make_tar({"l/x": "x", "y": "y"}, links={"l": "."}), "both a file and a folder"),
    "hard link out": (make_tar(CLEAN, links={"l": "/etc/passwd"}, link_type=tarfile.LNKTYPE), "points to no file"),
    "device": (make_tar(CLEAN, links={"d": ""}, link_type=tarfile.CHRTYPE), "is a device or a pipe"),
    "twins": (make_zip({"a.c": "1", "./a.c": "2"}), "two different files named 'a.c'"),
    "deep": (make_zip({"d/" * 40 + "x": "x"}), "too many folders deep"),
    "control character": (make_zip({"a\nb": "x"}), "control character"),
    "cut short": (make_zip(CLEAN)[:-30], "may be cut short or damaged"),
    "cut tar.gz": (make_tar({"a": os.urandom(9999)}, "w:gz")[:5000], "may be cut short or damaged"),
    "bad checksum": (make_zip({"a": "x" * 99}).replace(zipfile.crc32(b"x" * 99).to_bytes(4, "little"), b"oops"),
                     "damaged"),
    "no zip": (b"just text", "cannot be read"),
    "encrypted": (encrypted(make_zip(CLEAN)), "is encrypted"),
    "empty zip": (make_zip({}), "is empty"),
    "only litter": (make_zip({"p/": "", "p/.DS_Store": "x"}), "is empty"),
    "no bytes": (b"", "is empty"),
    "rar": (b"Rar!\x1a\x07\x00", "RAR archives cannot be read"),
    "endless nesting": (make_zip({"a.zip": make_zip({"b.zip": make_zip({"c.zip": make_zip(CLEAN)})})}), "just once"),
}
