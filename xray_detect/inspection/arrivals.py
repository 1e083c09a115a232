"""Notices the images that arrive in a folder, and tells when each has stopped changing.

It polls, since a network share sends no events, and times by its own clock, since a share's may be
off. A poll looks at what changed lately and at a slice of the rest, however many files there are.
"""

import itertools
import os
import stat
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dataset_gen.scans import OUTPUT_MARKER, SYSTEM_FOLDERS, is_image

_RECENT_COUNT = 32
_POLL_BUDGET_S = 0.01  # for the slice
_RELIST_S = 0.5  # some shares and file systems do not change a folder's time, or only in steps
_RELIST_RESTS = 20  # times as long as the last listing took
_TEMPORARY_SUFFIXES = frozenset((".tmp", ".temp", ".part", ".partial"))

Version = tuple[int, int, int, int]  # size, two times, and the inode


@dataclass
class _Folder:
    names: set[str] = field(default_factory=set)
    version: Version | None = None
    relist_at_s: float = 0.0


@dataclass(frozen=True)
class Arrival:
    path: Path
    version: Version
    since_s: float  # when it was first seen like this
    was_there: bool = False  # before the watch began


class Arrivals:
    def __init__(self, root: Path, settle_s: float, say: Callable[[str], None]) -> None:
        self._root, self._settle_s, self._say = root, settle_s, say
        self._known: dict[Path, _Folder | Version] = {root: _Folder()}
        self._turns = deque([root])
        self._queued = {root}
        self._recent_files: OrderedDict[Path, None] = OrderedDict()
        self._recent_folders: OrderedDict[Path, None] = OrderedDict()
        self._waiting: dict[Path, tuple[float, Arrival]] = {}  # with the time when each is due
        self._faults: dict[Path, str] = {}
        self._look_at(root)
        # Those that were there wait behind every new one, and the newest is last.
        found = (Arrival(a.path, a.version, a.since_s, True) for _, a in self._waiting.values())
        self._backlog = sorted(found, key=lambda arrival: arrival.version[1])
        self._waiting.clear()

    def poll(self) -> None:
        lately = itertools.chain(self._recent_folders, self._recent_files)
        for path in dict.fromkeys([self._root, *lately]):
            self._look_at(path)
        end_s = time.monotonic() + _POLL_BUDGET_S
        for _ in range(len(self._turns)):
            path = self._turns.popleft()
            if path in self._known:
                self._turns.append(path)
                self._look_at(path)
            else:
                self._queued.remove(path)
            if time.monotonic() > end_s:
                break

    def take(self) -> Arrival | None:
        """The next image that has been still for long enough."""
        now_s = time.monotonic()
        while path := next((p for p, (due_s, _) in self._waiting.items() if due_s <= now_s), None):
            if self._is_ready(arrival := self._waiting.pop(path)[1]):
                return arrival
        while self._backlog and self._backlog[-1].since_s + self._settle_s <= now_s:
            if self._is_ready(arrival := self._backlog.pop()):
                return arrival
        return None

    def is_unchanged(self, arrival: Arrival) -> bool:
        """If it has changed, it will be given again."""
        self._look_at(arrival.path)
        return self._known.get(arrival.path) == arrival.version

    def give_again(self, arrival: Arrival, after_s: float) -> None:
        self._waiting[arrival.path] = time.monotonic() + after_s, arrival

    def _is_ready(self, arrival: Arrival) -> bool:
        return self.is_unchanged(arrival) and is_image(arrival.path)

    def _look_at(self, path: Path) -> None:
        known = self._known.get(path)
        try:
            status = path.stat()
            version = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
            if stat.S_ISDIR(status.st_mode):
                self._look_into(path, known if isinstance(known, _Folder) else _Folder(), version)
            elif known != version:
                self._remember(path, version, self._recent_files)
                now_s = time.monotonic()
                self._waiting[path] = now_s + self._settle_s, Arrival(path, version, now_s)
        except OSError as error:
            gone = isinstance(error, FileNotFoundError) and path != self._root
            if not gone and path not in self._faults:
                self._faults[path] = f"{path}: {error.strerror}; it is tried again meanwhile"
                self._say(self._faults[path])
            self._forget(path)
        else:
            self._faults.pop(path, None)

    def _look_into(self, path: Path, folder: _Folder, version: Version) -> None:
        started_s = time.monotonic()
        if version == folder.version and started_s < folder.relist_at_s:
            return
        if version != folder.version:
            self._remember(path, folder, self._recent_folders)
        names = set(os.listdir(path) if self._is_searched(path) else ())  # noqa: PTH208
        if path != self._root and OUTPUT_MARKER in names:
            names = set()
        new, gone = names - folder.names, folder.names - names
        rest_s = max(_RELIST_S, _RELIST_RESTS * (time.monotonic() - started_s))
        folder.names, folder.version, folder.relist_at_s = names, version, started_s + rest_s
        for name in gone:
            self._forget(path / name)
        for name in sorted(new):
            if not _is_temporary(name):
                self._look_at(path / name)

    def _is_searched(self, folder: Path) -> bool:
        if folder == self._root:
            return True
        if folder.name.startswith(SYSTEM_FOLDERS):
            return False
        # A link may lead back up.
        return not (folder.is_symlink() and folder.resolve() in map(Path.resolve, folder.parents))

    def _remember(
        self, path: Path, state: _Folder | Version, recent: OrderedDict[Path, None]
    ) -> None:
        self._known[path] = state
        if path not in self._queued:
            self._queued.add(path)
            self._turns.append(path)
        recent[path] = None
        recent.move_to_end(path)
        if len(recent) > _RECENT_COUNT:
            recent.popitem(last=False)

    def _forget(self, path: Path) -> None:
        """Its folder's next listing finds it anew, if it is still there."""
        known = self._known.pop(path, None)
        for table in (self._waiting, self._recent_files, self._recent_folders):
            table.pop(path, None)
        if isinstance(parent := self._known.get(path.parent), _Folder):
            parent.names.discard(path.name)
        if isinstance(known, _Folder):
            for name in known.names:
                self._forget(path / name)


def _is_temporary(name: str) -> bool:
    """By the names that writers use until they are done."""
    suffixes = Path(name.lower()).suffixes
    return name.startswith((".", "~")) or not _TEMPORARY_SUFFIXES.isdisjoint(suffixes)
