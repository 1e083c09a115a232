"""What the viewer derives from a file and can derive again. It lies in the user's cache."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from dataset_gen.errors import InputError

FORMAT_VERSION = 1
_BUDGET_BYTES = 8 * 10**9


def cached_path(source: Path, name: str) -> Path:
    """A place in a folder that belongs to this version of `source`."""
    try:
        status = source.stat()
    except OSError as error:
        raise InputError(
            f"{source}: {error.strerror}; mount its share or, if it has moved, label it again"
        ) from error
    version = os.fsencode(source) + f"\0{status.st_size} {status.st_mtime_ns}".encode()
    return _root() / hashlib.sha256(version).hexdigest()[:32] / name


def make_room(needed_bytes: int) -> None:
    """Remove the folders that were used longest ago."""
    folders = []
    for folder in _root().glob("*"):
        with suppress(OSError):  # another viewer may be tidying too
            size_bytes = sum(file.stat().st_size for file in folder.iterdir())
            folders.append((folder.stat().st_mtime, size_bytes, folder))
    for _, size_bytes, folder in sorted(folders, reverse=True):
        needed_bytes += size_bytes
        if needed_bytes > _BUDGET_BYTES:
            shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    cache = os.environ.get("XRAY_DETECT_CACHE") or platformdirs.user_cache_path("xray-detect")
    return Path(cache) / f"viewer-{FORMAT_VERSION}"
