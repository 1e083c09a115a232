"""What the joint ensemble takes and gives. Needs no torch."""

from typing import Any

import numpy as np

from dataset_gen.simulate.defects import JOINT_FAULTS, PART_FAULTS

VIEW_PX = 32
# The near view has the picture, its difference from like joints, their spread, this side's pads
# and bodies, holes, and the other side's parts. The wide view has the picture, pads, bodies and the
# other side. One more channel starts with a few numbers that say what kind of joint it is.
NEAR, WIDE, CHANNEL_COUNT = slice(0, 7), slice(7, 11), 12
FACT_COUNT = 32

# "misplaced" is by the default limits, and "unusual" is for a lab's own defects.
FLAGS = (*PART_FAULTS, *JOINT_FAULTS, "misplaced", "hidden", "unusual")
BIN_COUNT = 16
BIN_CENTRES = {
    "solder_factor": np.linspace(-2.8125, 2.8125, BIN_COUNT),  # in doublings
    "void_percent": np.linspace(0, 75, BIN_COUNT),
    "ball_size_percent": np.linspace(-75, 75, BIN_COUNT),
    "ball_ovality_percent": np.linspace(0, 75, BIN_COUNT),
    "solder_ball_mm": np.linspace(0, 0.45, BIN_COUNT),
}
MOVE_UNITS = 8  # in the side of a view

# A member's outputs: the terminal's move outward and sideways, the logarithms of their Laplace
# scales, a logit for each flag, and logits for the bins of each measure.
MOVE, MOVE_SPREAD, FLAG_LOGITS = slice(0, 2), slice(2, 4), slice(4, 4 + len(FLAGS))
SIDEWAYS = 1
MOVE_SPREAD_RANGE = (-4, 2)
BIN_LOGITS = slice(FLAG_LOGITS.stop, FLAG_LOGITS.stop + BIN_COUNT * len(BIN_CENTRES))
OUTPUT_COUNT = BIN_LOGITS.stop


def mirror(views: Any) -> None:
    """A joint's mirror image is a joint that moved the other way. Takes an array or a tensor."""
    views[:, :-1] = views[:, :-1, list(reversed(range(views.shape[2])))]
