"""Decides what is wrong with each part and joint of a simulated board: the exact labels."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dataset_gen.geometry import transform
from dataset_gen.simulate.dice import Dice
from dataset_gen.terminals import Pose, Terminals
from dataset_gen.workmanship import PartLimits

PART_FAULTS = ("missing", "tombstone", "on_edge")
JOINT_FAULTS = ("open", "bridge", "missing_ball")
MEASURES = (
    "solder_factor",  # below 1 for too little
    "void_percent",
    "ball_size_percent",  # negative for a small ball
    "ball_ovality_percent",
    "solder_ball_mm",
)

_LIMITS: Any = PartLimits()
_MOST_GOOD = 0.8  # of a limit
_WIDEST_BRIDGE_MM = 0.65
_WITH_VISIBLE_OPENS = ("resistor", "capacitor", "sot", "sop", "qfp", "qfn")
_SMALL_CHIP_MM = 3.0  # between the pads' centres; heavier parts do not stand up


@dataclass(frozen=True)
class Process:
    """How well a board was assembled. Sizes of deviations are multiples of the default limits."""

    defect_share: float  # of the parts, and of the joints of the others
    good: tuple[float, float] = (0.0, _MOST_GOOD)
    defective: tuple[float, float] = (1.2, 3.0)
    solid_share: float = 0.0  # of the good balls: those with no void at all


@dataclass
class PartTruth:
    """Arrays have a value for each joint. A measure that does not apply is NaN."""

    terminals: Terminals
    defect: str = ""  # of the whole part: one of PART_FAULTS, or the way in which it moved
    pose: Pose = field(default_factory=Pose)
    joint_defects: list[str] = field(default_factory=list)
    measures: dict[str, np.ndarray] = field(default_factory=dict)
    bridges: list[tuple[int, int]] = field(default_factory=list)
    stray_balls_mm: list[tuple[complex, float]] = field(default_factory=list)  # place, diameter
    cover_mm: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of copper, over each joint


def draw_truth(terminals: Terminals, process: Process, dice: Dice) -> PartTruth:
    count = len(terminals)
    truth = PartTruth(terminals, joint_defects=[""] * count)
    if dice.chance(process.defect_share):
        truth.defect = dice.choice(_part_defects(terminals))
    if truth.defect not in PART_FAULTS and "pin" not in terminals.roles:
        sizes = process.defective if truth.defect else process.good
        truth.pose = _pose(terminals, truth.defect, dice.uniform(*sizes), dice)
    sizes_by_measure = {name: dice.arrays.uniform(*process.good, count) for name in MEASURES}
    sizes_by_measure["solder_ball_mm"] *= dice.arrays.random(count) < process.defect_share / 2
    if process.solid_share:
        solid = (terminals.roles == "ball") & (dice.arrays.random(count) < process.solid_share)
        sizes_by_measure["void_percent"][solid] = 0
    signs = dice.arrays.choice((-1, 1), count)
    spoilt = dice.arrays.random(count) < (0 if truth.defect else process.defect_share)
    for index in np.flatnonzero(spoilt).tolist():
        if truth.joint_defects[index]:
            continue
        neighbour = _bridgeable(terminals, index, dice)
        bridgeable = neighbour is not None and not truth.joint_defects[neighbour]
        kind = truth.joint_defects[index] = dice.choice(_defects(terminals, index, bridgeable))
        if kind == "bridge" and neighbour is not None:
            truth.bridges.append((index, neighbour))
            truth.joint_defects[neighbour] = kind
        elif kind in _MEASURE_OF:
            sizes_by_measure[_MEASURE_OF[kind]][index] = dice.uniform(*process.defective)
            signs[index] = {"too_little_solder": -1, "too_much_solder": 1}.get(kind, signs[index])
    truth.measures = _measures(terminals, sizes_by_measure, signs, process)
    for index in np.flatnonzero(truth.measures["solder_ball_mm"]).tolist():
        diameter = float(truth.measures["solder_ball_mm"][index])
        truth.stray_balls_mm.append((_beside(terminals, index, diameter, dice), diameter))
    return truth


_MEASURE_OF = {
    "too_little_solder": "solder_factor",
    "too_much_solder": "solder_factor",
    "void": "void_percent",
    "ball_size": "ball_size_percent",
    "ball_ovality": "ball_ovality_percent",
    "solder_ball": "solder_ball_mm",
}


def _part_defects(terminals: Terminals) -> list[str]:
    if "pin" in terminals.roles or len(terminals) < 2:
        return ["missing"]
    defects = ["missing", "shifted_sideways", "shifted_lengthwise", "rotated"]
    if terminals.is_chip and abs(np.diff(terminals.centres_mm)[0]) < _SMALL_CHIP_MM:
        # A capacitor is as tall as it is wide, so on its edge it casts the same shadow.
        defects += ["tombstone", *["on_edge"] * (terminals.part.class_name == "resistor")]
    return defects


def _defects(terminals: Terminals, index: int, bridgeable: bool) -> list[str]:
    role = terminals.roles[index]
    if role == "ball":
        kinds = ["void", "missing_ball", "ball_size", "ball_ovality"]
    elif role == "end":
        kinds = ["too_little_solder", "too_much_solder", "solder_ball"]
        kinds += ["open"] * (terminals.part.class_name in _WITH_VISIBLE_OPENS)
    else:
        kinds = ["void"] if role == "thermal" else ["too_little_solder"]
    return kinds + ["bridge"] * (bridgeable and role != "thermal")


def _measures(
    terminals: Terminals, sizes: dict[str, np.ndarray], signs: np.ndarray, process: Process
) -> dict[str, np.ndarray]:
    roles, ball = terminals.roles, terminals.roles == "ball"
    # No joint has a factor below 1, so the good ones spread from there to their largest.
    size, most, limit = sizes["solder_factor"], process.good[1], _LIMITS.solder_factor
    factor = np.where(size > most, size * limit, 1 + size * (limit - 1 / _MOST_GOOD))
    factor = np.where(roles == "pin", 1 / factor, factor ** signs.astype(float))
    voided = ball | (roles == "thermal")
    values = {
        "solder_factor": (~ball, factor),
        "void_percent": (voided, sizes["void_percent"] * _LIMITS.void_percent),
        "ball_size_percent": (ball, sizes["ball_size_percent"] * _LIMITS.ball_size_percent * signs),
        "ball_ovality_percent": (
            ball,
            sizes["ball_ovality_percent"] * _LIMITS.ball_ovality_percent,
        ),
    }
    measures = {name: np.where(applies, value, np.nan) for name, (applies, value) in values.items()}
    strays = sizes["solder_ball_mm"] * _LIMITS.solder_ball_mm * (roles == "end")
    return measures | {"solder_ball_mm": strays}


def misplacement(terminals: Terminals, pose: Pose) -> float:
    """The largest multiple of a default limit. End overhang counts in lengths of free toe."""
    moves = terminals.moves_mm(pose)
    return max(
        abs(pose.shift_mm) / _LIMITS.offset_mm,
        abs(math.degrees(pose.turn_rad)) / _LIMITS.rotation_deg,
        terminals.side_overhangs_percent(moves).max() / _LIMITS.side_overhang_percent,
        (moves.real / terminals.toes_mm * (terminals.roles == "end")).max(),
    )


def _pose(terminals: Terminals, defect: str, size: float, dice: Dice) -> Pose:
    """A move in the defect's direction, or in any, that comes to `size` times a limit."""
    mix = [dice.gauss(0, 0.12 if defect else 1) for _ in range(3)]
    if defect:
        mix[("shifted_lengthwise", "shifted_sideways", "rotated").index(defect)] = dice.sign()
    radius = max(0.3, float(abs(terminals.centres_mm - terminals.pivot_mm).max()))
    shift, turn = complex(mix[0], mix[1]) * terminals.outward[0], mix[2] / radius
    scale = 0.2
    for _ in range(6):  # nearly proportional, so this settles at once
        reached = misplacement(terminals, Pose(shift * scale, turn * scale))
        if abs(reached - size) < 0.01:
            break
        scale *= (size / reached) ** 0.8
    return Pose(shift * scale, turn * scale)


def _bridgeable(terminals: Terminals, index: int, dice: Dice) -> int | None:
    """A joint beside this one, on another net, that solder could reach."""
    offsets = (terminals.centres_mm - terminals.centres_mm[index]) / terminals.outward[index]
    if terminals.roles[index] == "ball":
        offsets = 1j * abs(offsets)
    gaps = abs(offsets.imag) - (terminals.widths_mm + terminals.widths_mm[index]) / 2
    near = (gaps > 0) & (gaps < _WIDEST_BRIDGE_MM) & (abs(offsets.real) < 0.1)
    net = terminals.pads[index].net
    others = [
        other
        for other in np.flatnonzero(near & (gaps < gaps[near].min(initial=9) + 0.05)).tolist()
        if not net or terminals.pads[other].net != net
    ]
    return dice.choice(others) if others else None


def _beside(terminals: Terminals, index: int, diameter: float, dice: Dice) -> complex:
    """Where paste that was squeezed off a pad balls up: beside a chip, or beyond a lead's toe."""
    length, width = terminals.lengths_mm[index], terminals.widths_mm[index]
    clearance = diameter / 2 + dice.uniform(0.02, 0.15)
    if len(terminals) <= 3 and dice.chance(0.75):
        aside = max(width, terminals.terminal_widths_mm[index]) / 2 + clearance
        local = complex(dice.uniform(-0.6, 0.4) * length, dice.sign() * aside)
    else:
        local = complex(length / 2 + clearance, dice.within(width * 0.4))
    return complex(terminals.centres_mm[index] + local * terminals.outward[index])


def defect_records(truth: PartTruth, mm_to_px: np.ndarray) -> list[dict[str, Any]]:
    """A part's defects as plain data."""
    terminals, (shift, turn) = truth.terminals, truth.pose

    def record(kind: str, place_mm: complex, **fields: Any) -> dict[str, Any]:
        x, y = transform(mm_to_px, (place_mm.real, place_mm.imag)).round(1).tolist()
        return {"kind": kind, "ref": terminals.part.ref, "x_px": x, "y_px": y, **fields}

    moved = {"offset_mm": abs(shift), "rotation_deg": abs(math.degrees(turn))} if shift else {}
    records = [record(truth.defect, terminals.pivot_mm, **moved)] if truth.defect else []
    for index, kind in enumerate(truth.joint_defects):
        if kind:
            measure = _MEASURE_OF.get(kind)
            size = {measure: float(truth.measures[measure][index])} if measure else {}
            pin = terminals.pads[index].name
            records.append(record(kind, terminals.centres_mm[index], pin=pin, **size))
    return records
