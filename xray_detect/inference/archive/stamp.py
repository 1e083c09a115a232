"""Tells whether a file has changed, reading it only when its size and time leave doubt."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self


class Stamp(NamedTuple):
    size: int
    mtime_ns: int
    digest: str | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()  # first: a file that changes meanwhile must look changed next time
        return cls(status.st_size, status.st_mtime_ns, digest_of(path))

    def describes(self, path: Path, now: "Stamp | None" = None) -> bool:
        """A copy, a restored backup and a share in another time zone change only the time."""
        try:
            if now is None:
                status = path.stat()
                now = Stamp(status.st_size, status.st_mtime_ns)
            if now.size != self.size:
                return False
            return now.mtime_ns == self.mtime_ns or (
                self.digest is not None and self.digest == digest_of(path)
            )
        except OSError:
            return False


def digest_of(path: Path) -> str:
    """Of a file's bytes, or of those of the files in a folder."""
    if path.is_dir():
        digests = [digest_of(file) for file in sorted(path.rglob("*")) if file.is_file()]
        return hashlib.sha256("".join(digests).encode()).hexdigest()[:32]
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
