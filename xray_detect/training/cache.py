"""What the runs of a sweep share: datasets as read, prepared pictures and frozen features."""

import hashlib
import uuid
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


class Cache:
    """Files in `folder` serve every process, and what `once` has made serves this one."""

    def __init__(self, folder: Path, token: str | None = None) -> None:
        self.folder, self._token = folder, token or uuid.uuid4().hex
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def __reduce__(self) -> tuple[Callable, tuple]:
        return _in_this_process, (self.folder, self._token)


@lru_cache(maxsize=1)
def _in_this_process(folder: Path, token: str) -> Cache:
    return Cache(folder, token)
