"""Finds the image files among the files and folders that a user names."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dataset_gen.errors import InputError
from dataset_gen.image_files.signatures import SUFFIXES, format_of

OUTPUT_MARKER = ".xray-detect-output"
SYSTEM_FOLDERS = (".", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information")

OnError = Callable[[InputError], None]


@dataclass(frozen=True, slots=True)
class Scan:
    path: Path  # absolute
    name: str  # the path below the folder given, with forward slashes: COCO's `file_name`


def find_scans(
    inputs: Iterable[Path], exclude: Iterable[Path] = (), on_error: OnError | None = None
) -> list[Scan]:
    """Every image once, each under a name of its own. See `walk_scans`."""
    by_path: dict[Path, Scan] = {}
    for scan in walk_scans(inputs, exclude, on_error):
        by_path.setdefault(scan.path, scan)
    uses = Counter(scan.name.casefold() for scan in by_path.values())
    scans = list(by_path.values())
    for number, scan in enumerate(scans):
        if uses[scan.name.casefold()] > 1:
            name = next(name for name in longer_names(scan) if not uses[name.casefold()])
            uses[name.casefold()] = 1
            scans[number] = replace(scan, name=name)
    return scans


def walk_scans(
    inputs: Iterable[Path], exclude: Iterable[Path] = (), on_error: OnError | None = None
) -> Iterator[Scan]:
    """Files as they are given, and the images in folders in order of name. Names may repeat.

    Leaves out excluded, hidden and marked folders. An input that is missing, unreadable or
    without images goes to `on_error`; without one, it is raised.
    """
    report = on_error or _raise
    excluded = frozenset(path.resolve() for path in exclude)
    for given in map(Path, inputs):
        if given.is_dir():
            scan = None
            for scan in _walk(given.resolve(), "", excluded, report):
                yield scan
            if scan is None:
                report(InputError(f"{given}: holds no images; if it is a share, is it mounted?"))
        elif given.exists():
            yield scan_of_file(given)
        else:
            report(InputError(f"{given}: no such file or folder"))


def scan_of_file(path: Path) -> Scan:
    return Scan(path.parent.resolve() / path.name, printable(path.name))


def longer_names(scan: Scan) -> Iterator[str]:
    """Endless names for a scan whose own is taken: with more and more of its folders in front."""
    parts = [printable(part) for part in scan.path.parts[1:]]
    for length in range(scan.name.count("/") + 2, len(parts) + 1):
        yield "/".join(parts[-length:])
    for number in itertools.count(2):
        yield f"{number}/{scan.name}"


def printable(text: str) -> str:
    """A file name may hold bytes that are no text in any encoding that we know of."""
    return text.encode(errors="surrogatepass").decode(errors="replace")


def mark_as_output(folder: Path) -> None:
    """Create a folder whose pictures no later search takes for scans."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARKER).touch()


def _walk(folder: Path, prefix: str, closed: frozenset[Path], report: OnError) -> Iterator[Scan]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, _is_folder(entry)) for entry in listing)
    except OSError as error:
        report(InputError(f"{folder}: {error.strerror}"))
        return
    if prefix and (OUTPUT_MARKER, False) in entries:
        return
    closed |= {folder.resolve()}  # a link may lead back up
    for name, is_folder in entries:
        path = folder / name
        if not is_folder:
            if path not in closed and is_image(path):
                yield Scan(path, prefix + printable(name))
        elif not name.startswith(SYSTEM_FOLDERS) and path.resolve() not in closed:
            yield from _walk(path, f"{prefix}{printable(name)}/", closed, report)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself; reading it will say so
        return False


def is_image(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.name.startswith("._") or path.name == "DICOMDIR":  # macOS's notes; a table of contents
        return False
    if suffix in SUFFIXES or (suffix and not suffix[1:].isdigit()):
        return suffix in SUFFIXES
    try:  # DICOM files often have a bare number, or a dotted one, for a name
        return path.is_file() and format_of(path) is not None
    except OSError:
        return True  # reading it will say what is wrong


def _raise(error: InputError) -> None:
    raise error
