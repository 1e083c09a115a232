"""JSON files that state their format version."""

import json
from pathlib import Path
from typing import Any

from dataset_gen.errors import InputError


def read_versioned(path: Path, newest_known: int) -> dict[str, Any]:
    """The file's other fields. A later format is refused."""
    fields = json.loads(path.read_bytes())
    if fields.pop("format_version") > newest_known:
        raise InputError(f"{path}: made by a later xray-detect; upgrade to use it")
    return fields
