"""Members of .tar.gz and .zip archives, read in place. No member's name is ever used as a path."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from mmdep.base import limits
from mmdep.base.errors import InputError

ENDINGS = (".tar.gz", ".tgz", ".tar", ".zip")
# zipfile raises RuntimeError for a password or an unknown compression; tarfile, a RecursionError for endless headers.
DAMAGE: Any = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, isal_zlib.error)
EXTENDED_HEADERS = (b"L", b"K", b"x", b"g", b"X")


def read_members(path: Path, wanted: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """One pass over the archive for the members in `wanted`, which maps a file name to its limit in bytes.

    Names match in any case and in any folder. A .tar.gz has one checksum, at its end, so what was yielded
    can be trusted only once the iteration has ended without an error.
    """
    waiting = {name.lower(): name for name in wanted}
    unpacked = 0
    try:
        members = _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
        for count, (inner, size, read) in enumerate(members, 1):
            unpacked += size
            limits.refuse_above(count, limits.ARCHIVE_MEMBERS, path, "members")
            limits.refuse_above(unpacked, limits.ARCHIVE_BYTES, path, "unpacked bytes")
            *folders, file = inner.replace("\\", "/").split("/")
            if read and "__MACOSX" not in folders and (name := waiting.pop(file.lower(), None)):
                limits.refuse_above(size, wanted[name], f"{path}/{name}")
                yield name, read()
    except DAMAGE as error:
        raise InputError(f"{path}: the archive cannot be read ({error}). Download it again.") from error


def _zip_members(path: Path) -> Iterator[tuple[str, int, Any]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            yield member.filename, member.file_size, partial(_unzip, archive, member)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size)  # with no size, a member that lies about its own would be unpacked whole


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read an extended header whole, whatever size that claims."""
        if self.size < 0 or (self.type in EXTENDED_HEADERS and self.size > limits.MB):
            raise tarfile.ReadError(f"a header claims {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(path: Path) -> Iterator[tuple[str, int, Any]]:
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        if file.peek(2).startswith(b"\x1f\x8b"):  # some browsers take the gzip layer off and keep the name
            file = stack.enter_context(igzip.open(file))
        archive = stack.enter_context(tarfile.open(fileobj=file, mode="r:", tarinfo=_Header))
        for member in archive:
            # The file now stands at the member's data; `extractfile` would copy it three more times.
            plain = member.isfile() and not member.issparse()
            yield member.name, member.size, partial(file.read, member.size) if plain else None
        if len(file.read(16 * limits.MB)) == 16 * limits.MB:  # reaching the end verifies the checksum
            raise tarfile.ReadError("data follows its last member")
