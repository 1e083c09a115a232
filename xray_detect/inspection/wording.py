"""Findings in words, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    number = f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    return f"{number}%" if unit in ("%", "percent") else f"{number} {unit}".rstrip()


def place(finding: Mapping[str, Any]) -> str:
    """Takes a finding as inspection.json has it."""
    x0, y0, x1, y1 = finding["box"]
    part = (
        finding["ref"] or f"{finding['class'] or ''} at ({(x0 + x1) / 2:.0f}, {(y0 + y1) / 2:.0f})"
    )
    return (f"{part} pin {finding['pin']}" if finding["pin"] else part).strip()


def in_words(finding: Mapping[str, Any]) -> str:
    words = (
        f"{finding['kind'].replace('_', ' ')} {amount(finding['value'], finding['unit'])}".strip()
    )
    if finding["value"] is not None and finding["limit"] is not None:
        words += f" (limit {amount(finding['limit'], finding['unit'])})"
    return ": ".join(filter(None, (place(finding), words, finding.get("reason"))))
