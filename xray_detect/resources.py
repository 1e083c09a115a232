"""Finds the folders that ship with the package."""

from pathlib import Path
from typing import Literal


def shipped(name: Literal["conf", "checkpoints"]) -> Path:
    """A wheel holds the folder inside the package, a checkout beside it."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
