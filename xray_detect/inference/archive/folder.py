"""The output folder of a job: whose it is, where its index lies, and one job at a time."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dataset_gen.atomic import PARTIAL_SUFFIX, write_atomically
from dataset_gen.errors import InputError
from dataset_gen.overlay import OVERLAYS_FOLDER

FORMAT_VERSION = 1
_RECORD_NAME = "job.json"
_INDEX_NAME = "index.sqlite"
_OUTPUTS = ("annotations.json", "annotations-*.json", "parts.csv", "parts-*.csv", "failures.csv")


def recorded_index(out: Path) -> Path | None:
    """The index of a folder that `label` wrote; None for any other."""
    record_path = out / _RECORD_NAME
    if not record_path.is_file():
        return None
    try:
        record = json.loads(record_path.read_bytes())
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is {record['format_version']}")
        return out / record["index"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{record_path}: not a record that this release of `label` wrote; name another folder"
        ) from error


def index_for(out: Path, wanted: Path | None) -> Path:
    """Where a job keeps its index. Refuses a folder in which it would overwrite other work."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: a file, where a folder for the results is needed")
    recorded = recorded_index(out)
    if recorded is None:
        for pattern in (*_OUTPUTS, f"{OVERLAYS_FOLDER}/*"):
            # Read the record again: another job may have claimed the folder meanwhile.
            if (other := next(out.glob(pattern), None)) and not recorded_index(out):
                raise InputError(
                    f"{other}: not written by `label`, which overwrites only its own results;"
                    " name another output folder"
                )
    if wanted:
        return wanted / _INDEX_NAME if wanted.is_dir() else wanted
    if recorded and recorded.parent != out and not recorded.exists():
        raise InputError(f"{recorded}: the index of {out} is missing; name it with --index")
    return recorded or out / _INDEX_NAME


@contextmanager
def locked(out: Path, index: Path) -> Iterator[None]:
    """Keeps other jobs off the folder and the index. The locks end with the process."""
    with ExitStack() as held:
        for guarded, lock in ((out, out / ".lock"), (index, index.parent / f".{index.name}.lock")):
            lock.parent.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(lock, timeout=0))
            except Timeout as error:
                raise InputError(
                    f"{guarded}: another job is using it; wait for that, or name another"
                ) from error
        yield


def record_index(out: Path, index: Path) -> None:
    """An index inside the folder is recorded relative to it, so that the folder can move."""
    index, out = index.resolve(), out.resolve()
    place = index.relative_to(out) if index.is_relative_to(out) else index
    record = {"format_version": FORMAT_VERSION, "index": place.as_posix()}
    write_atomically(out / _RECORD_NAME, json.dumps(record) + "\n")


def remove_partial_files(out: Path, among_overlays: bool) -> None:
    """What a killed job left half written."""
    pattern = f".{'[0-9a-f]' * 32}{PARTIAL_SUFFIX}"
    for place in ("", f"{OVERLAYS_FOLDER}/**/") if among_overlays else ("",):
        for leftover in out.glob(place + pattern):
            leftover.unlink()
