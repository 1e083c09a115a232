"""The names that tools give to the parts of a split."""

import re


def split_named(name: str) -> str | None:
    """`train`, `val` or `test`, for names such as `Validation` or `train2017`."""
    found = re.fullmatch(r"(train|val|test)(?:ing|id|idation)?\d*", name.casefold())
    return found[1] if found else None


def split_field(name: str) -> dict[str, str]:
    return {"split": split} if (split := split_named(name)) else {}
