"""What the surveyor learns from: boards and solder at every scale and polarity, and impostors."""

import numpy as np
import torch
from torch.utils.data import Dataset

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.stream import BoardPool, close_up, random_view
from dataset_gen.window import to_8_bit
from xray_detect.inference.tiling import resized
from xray_detect.models.survey_scale import PATCH_SIDE_PX, scale_bin, standardised
from xray_detect.training.numbered_pictures import (
    IMPOSTOR_POOL,
    SPECIMEN_POOL,
    numbered_impostor,
    numbered_specimen,
)

_STEPS_PER_BOARD = 4
_CLOSE_UP_SHARE = 0.18
_SOLDER_SHARE = 0.16  # without it, large voids pass for the balls of a negative
_SOLDER_VIEW_MM = (3, 12)  # a specimen has no scale of its own
_IMPOSTOR_SHARE = 1 / 3  # the loss counts them twice, so that both kinds weigh the same


class SurveyBatches(Dataset):
    """Item n is the batch of step n: patches, and for each its scale bin, polarity and kind."""

    def __init__(self, batch_size: int, seed: int) -> None:
        self._batch_size, self._seed = batch_size, seed
        self._boards = BoardPool((seed, 1000), size=100)

    def __getitem__(self, step: int) -> tuple[torch.Tensor, torch.Tensor]:
        dice = Dice(f"{self._seed} survey {step}")
        patches, answers = [], []
        for _ in range(self._batch_size):
            is_board = not dice.chance(_IMPOSTOR_SHARE)
            patch, px_per_mm = self._board(step, dice) if is_board else self._impostor(step, dice)
            bright = dice.chance(0.5)
            patches.append(255 - patch if bright else patch)
            answers.append((scale_bin(px_per_mm), bright, is_board))
        return torch.from_numpy(standardised(np.stack(patches))), torch.tensor(answers)

    def _board(self, step: int, dice: Dice) -> tuple[np.ndarray, float]:
        side = dice.randint(PATCH_SIDE_PX, 3 * PATCH_SIDE_PX)
        if dice.chance(_SOLDER_SHARE):
            specimen = numbered_specimen(self._seed, step + dice.randrange(SPECIMEN_POOL))
            patch = _cut_from(specimen.picture(side, dice).pixels, dice)
            return patch, side / dice.log_uniform(*_SOLDER_VIEW_MM)
        projection = self._boards.draw(step // _STEPS_PER_BOARD + 3, dice)
        if dice.chance(_CLOSE_UP_SHARE):
            picture = close_up(projection, (side, side), dice)
            return _cut_from(picture.pixels, dice), picture.px_per_mm
        px_per_mm = dice.log_uniform(2, 128)
        # Pictures get resized after they are taken, which changes the grain but not the board.
        taken_px = int(PATCH_SIDE_PX * dice.weighted({1: 4, 2: 1, dice.uniform(0.4, 1.5): 2}))
        taken_px_per_mm = px_per_mm * taken_px / PATCH_SIDE_PX
        for _ in range(3):  # a survey looks at busy patches only
            pixels = random_view(projection, (taken_px, taken_px), taken_px_per_mm, dice).pixels
            if pixels[::4, ::4].std() > 8:
                break
        return _as_patch(pixels), px_per_mm

    def _impostor(self, step: int, dice: Dice) -> tuple[np.ndarray, float]:
        number = dice.randint(max(0, step // 2 - IMPOSTOR_POOL), step // 2 + 3)
        picture = to_8_bit(numbered_impostor(self._seed, number))
        side = int(dice.log_uniform(64, len(picture)))
        x, y = (dice.randint(0, len(picture) - side) for _ in "xy")
        return _as_patch(np.rot90(picture[y : y + side, x : x + side], dice.randrange(4))), 2


def _cut_from(pixels: np.ndarray, dice: Dice) -> np.ndarray:
    y, x = (dice.randint(0, side - PATCH_SIDE_PX) for side in pixels.shape)
    return pixels[y : y + PATCH_SIDE_PX, x : x + PATCH_SIDE_PX]


def _as_patch(pixels: np.ndarray) -> np.ndarray:
    return resized(np.ascontiguousarray(pixels), PATCH_SIDE_PX / len(pixels))[0]
