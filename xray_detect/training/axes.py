"""Hydra's sweep overrides as the values that each setting takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep

from dataset_gen.errors import UsageError
from xray_detect.training.settings import PATH_KEYS, hydra_session, is_bare


class Interval(NamedTuple):
    start: float
    end: float
    log: bool


@dataclass(frozen=True)
class Axis:
    key: str
    choices: list[str]  # whole overrides; for an interval, its ends
    interval: Interval | None = None


def parse_axes(overrides: Sequence[str]) -> list[Axis]:
    """Of two overrides of one setting, the later holds."""
    with hydra_session():
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        axes = [_axis(override, parser) for override in overrides]
    return list({axis.key: axis for axis in axes}.values())


def _axis(text: str, parser: OverridesParser) -> Axis:
    key, _, value = text.partition("=")
    if key in PATH_KEYS and is_bare(value):
        paths = [value] if key == "out" or Path(value).exists() else value.split(",")
        return Axis(key, [f"{key}={path}" for path in paths])
    (override,) = parser.parse_overrides([text])
    if not override.is_sweep_override():
        return Axis(key, [text])
    if isinstance(given := override.value(), IntervalSweep):
        assert given.start is not None and given.end is not None
        ends = Interval(given.start, given.end, "log" in given.tags)
        if ends.start >= ends.end or (ends.log and ends.start <= 0):
            raise UsageError(f"{text}: an interval rises, and with `log` starts above 0")
        return Axis(key, [f"{key}={ends.start}", f"{key}={ends.end}"], ends)
    if not (choices := [f"{key}={choice}" for choice in override.sweep_string_iterator()]):
        raise UsageError(f"{text} gives no value to try")
    return Axis(key, choices)
