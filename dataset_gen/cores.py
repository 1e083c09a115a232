"""How many cores there are to work on."""

import os
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """Those that this process may run on, and no more than its container pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # no such file, or the quota is "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores or 1, round(quota / period))
    return cores or 1
