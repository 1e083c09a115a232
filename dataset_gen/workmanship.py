"""What a part and its joints are held to. The simulator makes its defects by the same measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PartLimits:
    """A value above its limit fails. None switches a check off."""

    missing: bool = True  # whether a part that is not there fails
    unexpected: bool = True
    wrong_package: bool = True
    offset_mm: float | None = 0.5
    rotation_deg: float | None = 15.0
    side_overhang_percent: float | None = 50.0  # of the terminal's width, or the pad's if less
    end_overhang_percent: float | None = 0.0  # of the pad's length
    solder_factor: float | None = 2.0  # times more, or less, solder than like joints have
    abnormality: float | None = 0.5  # 1 less the normality
    void_percent: float | None = 25.0  # all voids of a ball or a thermal pad, of its area
    largest_void_percent: float | None = None
    terminal_void_percent: float | None = None  # all voids of any other joint
    ball_size_percent: float | None = 25.0  # a ball's diameter, off its array's median
    ball_ovality_percent: float | None = 25.0  # 100 less its roundness: least over greatest width
    solder_ball_mm: float | None = 0.15  # the diameter of a stray ball
