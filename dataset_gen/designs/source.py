"""The files of a design, from a file, a folder or an archive. Nothing is unpacked to disk."""

import gzip
import io
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any

import charset_normalizer

from dataset_gen.errors import InputError

MAX_UNPACKED_BYTES = 10**9
MAX_DEPTH = 200
HEAD_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"


class DesignError(InputError):
    """What is wrong with a design. `read_design` adds the file's name."""


def too_deep() -> DesignError:
    return DesignError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_UNPACKED_BYTES:
        raise DesignError(
            f"it is over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB unpacked. "
            "Give only the files of one board"
        )


class BoundedBuffer(io.BytesIO):
    """Takes unpacked bytes up to the limit, of which `used_bytes` are spent already."""

    def __init__(self, used_bytes: int = 0) -> None:
        super().__init__()
        self.used_bytes = used_bytes

    def write(self, data: Any, /) -> int:
        _check_size(self.used_bytes + self.tell() + len(data))
        return super().write(data)


@dataclass(frozen=True)
class DesignFile:
    path: PurePosixPath  # below the folder or archive
    size_bytes: int
    open: Callable[[], IO[bytes]]

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def data(self) -> bytes:
        _check_size(self.size_bytes)
        with self.open() as stream:
            return stream.read()

    def utf8(self) -> str:
        """The text of a format whose specification says ASCII or UTF-8."""
        return self.data().decode("utf-8-sig", errors="replace")

    def text(self) -> str:
        """The text of a file that people save in any encoding; empty if it is not text."""
        return str(charset_normalizer.from_bytes(self.data()).best() or "")


def files_at(path: Path) -> list[DesignFile]:
    """One file, or all that are below a folder."""
    if not path.is_dir():
        return [_on_disk(path, path.name)]
    names = (found.relative_to(path).as_posix() for found in path.rglob("*") if found.is_file())
    return [_on_disk(path / name, name) for name in sorted(names) if not _is_litter(name)]


def check_total_size(files: Iterable[DesignFile]) -> None:
    _check_size(sum(file.size_bytes for file in files))


def is_archive(file: DesignFile) -> bool:
    if file.head.startswith(b"PK"):
        return not is_workbook(file)
    return file.head.startswith(_GZIP_MAGIC) or _is_tar(file.head)


def is_workbook(file: DesignFile) -> bool:
    if not file.head.startswith(b"PK\x03\x04"):
        return file.head.startswith(b"\xd0\xcf\x11\xe0") and file.path.suffix.lower() == ".xls"
    with file.open() as stream:
        if not zipfile.is_zipfile(stream):
            return False
        archive = zipfile.ZipFile(stream)
        if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist()):
            return False
        _check_size(sum(member.file_size for member in archive.infolist()))
        return True


def unpack(files: list[DesignFile]) -> list[DesignFile]:
    """The same files, with each archive replaced by its members."""
    unpacked: list[DesignFile] = []
    total_bytes = 0
    for file in files:
        for member in _members(file, total_bytes) if is_archive(file) else [file]:
            total_bytes += member.size_bytes
            unpacked.append(member)
    _check_size(total_bytes)
    return unpacked


def _members(file: DesignFile, used_bytes: int) -> Iterator[DesignFile]:
    if file.head.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(file.data()))
        _check_size(used_bytes + sum(member.file_size for member in archive.infolist()))
        for entry in archive.infolist():
            path = _member_path(file, entry.filename)
            if entry.flag_bits & 1:
                raise DesignError("the archive needs a password. Unpack it and give the folder")
            if not entry.is_dir() and not _is_litter(entry.filename):
                yield DesignFile(path, entry.file_size, partial(archive.open, entry))
        return
    data = _gunzip(file, used_bytes) if file.head.startswith(_GZIP_MAGIC) else file.data()
    if not _is_tar(data):
        yield DesignFile(file.path.with_suffix(""), len(data), partial(io.BytesIO, data))
        return
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in tar:
            path = _member_path(file, member.name)
            if member.issym() or member.islnk():
                _member_path(file, member.linkname)
            if member.isfile() and not _is_litter(member.name):
                content = data[member.offset_data : member.offset_data + member.size]
                yield DesignFile(path, len(content), partial(io.BytesIO, content))


def _gunzip(file: DesignFile, used_bytes: int) -> bytes:
    with file.open() as stream:
        # The trailer states the size modulo 4 GiB: enough to refuse most without unpacking them.
        stream.seek(-4, io.SEEK_END)
        stated_bytes = int.from_bytes(stream.read(), "little")
        if stated_bytes < 1032 * file.size_bytes:  # deflate's best ratio; more is a cut-off file
            _check_size(used_bytes + stated_bytes)
        stream.seek(0)
        unpacked = BoundedBuffer(used_bytes)
        shutil.copyfileobj(gzip.GzipFile(fileobj=stream), unpacked)
    return unpacked.getvalue()


def _member_path(archive: DesignFile, name: str) -> PurePosixPath:
    path = PureWindowsPath(name)  # understands both kinds of slash, and drive letters
    if path.anchor or ".." in path.parts:
        raise DesignError(f"its member {name!r} points outside the archive. Pack the design again")
    if len(path.parts) > MAX_DEPTH:
        raise too_deep()
    return archive.path.joinpath(*path.parts)


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _is_litter(name: str) -> bool:
    """Hidden files, macOS forks, Office lock files and KiCad's autosaves."""
    litter = (".", "__MACOSX", "~$", "_autosave-")
    return any(part.startswith(litter) for part in PurePosixPath(name).parts)


def _on_disk(path: Path, name: str) -> DesignFile:
    return DesignFile(PurePosixPath(name), path.stat().st_size, lambda: path.open("rb"))
