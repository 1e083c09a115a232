"""What a transfer scenario does with each of a backbone's blocks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dataset_gen.errors import UsageError
from xray_detect.models.blocks import STAGE_COUNT, Block

_TREATMENTS = ("new", "tuned", "frozen", "gradual", "dropped")


@dataclass(frozen=True)
class Fate:
    block: Block
    treatment: str
    thaw_share: float = 0.0  # of the run's steps, for which the block is frozen
    lr_factor: float = 1.0

    @property
    def transferred(self) -> bool:
        return self.treatment not in ("new", "dropped")


@dataclass(frozen=True)
class Scenario:
    """A treatment for the blocks up to a cut, and another for those after it."""

    name: str
    before: str
    after: str = "new"
    cut: str | int = "all"
    frozen: bool = False  # freezes the blocks up to the cut
    thaw_share: float = 0.0  # for `gradual`: when the first stage joins in
    lr_decay: float = 1.0  # for `gradual`: a stage's rate, as a share of the next one's

    def __post_init__(self) -> None:
        if self.before not in _TREATMENTS[:-1] or self.after not in _TREATMENTS:
            raise UsageError(
                f"scenario.before and scenario.after are among {', '.join(_TREATMENTS)}, "
                "and only those after the cut can be dropped"
            )

    @property
    def transfers(self) -> bool:
        return self.before != "new" or self.after not in ("new", "dropped")

    def fates(self, blocks: Sequence[Block]) -> list[Fate]:
        count, before = self.blocks_before_cut(blocks), "frozen" if self.frozen else self.before
        return [
            self._fate(block, before if number < count else self.after)
            for number, block in enumerate(blocks)
        ]

    def blocks_before_cut(self, blocks: Sequence[Block]) -> int:
        count = -1
        if self.cut == "all":
            count = len(blocks)
        elif stage := re.fullmatch(rf"stage([0-{STAGE_COUNT}])", str(self.cut)):
            count = sum(block.stage <= int(stage[1]) for block in blocks)
        elif number := re.fullmatch(r"(?:block)?(-?\d+)", str(self.cut)):
            count = int(number[1]) + len(blocks) * (int(number[1]) < 0)
        fewest = int(self.after == "dropped")
        if not fewest <= count <= len(blocks):
            raise UsageError(
                f"scenario.cut={self.cut}: give stage1 to stage{STAGE_COUNT}, block{fewest} to "
                f"block{len(blocks)}, or a negative number of blocks from the end"
            )
        return count

    def _fate(self, block: Block, treatment: str) -> Fate:
        if treatment == "gradual":
            depth = STAGE_COUNT + 1 - block.stage  # below the heads
            thaw_share = self.thaw_share * depth / STAGE_COUNT
            return Fate(block, treatment, thaw_share, self.lr_decay**depth)
        return Fate(block, treatment, math.inf if treatment == "frozen" else 0.0)
