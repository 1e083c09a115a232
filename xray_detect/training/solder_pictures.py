"""What the solder segmenter learns from: close-ups, boards, and pictures of neither."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from dataset_gen.geometry import box_areas
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.scene import Simulated, random_turn_deg, view_matrix
from dataset_gen.simulate.solder_close_ups.specimen import CloseUpPicture, ripples
from dataset_gen.simulate.stream import BoardPool, DefectPool, ball_view, close_up, random_view
from dataset_gen.window import as_on_a_screen, to_8_bit, with_shadows_lifted
from xray_detect.inference.tiling import resized
from xray_detect.models.solder_outputs import MAPS, PICTURE_KINDS, STRIDE_PX
from xray_detect.training.numbered_pictures import (
    SPECIMEN_POOL,
    numbered_impostor,
    numbered_specimen,
)

NO_KIND = -100  # cross_entropy leaves such a picture out
_SIDES_PX = {128: 1.0, 160: 2.0, 192: 3.0, 224: 2.5, 256: 2.0}
_USUAL_SIDE_PX = 192
_BOARD_SHARE, _ARRAY_SHARE, _UNMAPPED_SHARE = 0.17, 0.15, 0.19
_RAW_SHARE, _LIFTED_SHARE = 0.4, 0.8  # of the views of boards
_DRAWS_FOR_AN_ARRAY = 6
_SPECIMENS_PER_STEP, _IMPOSTORS_AT_A_TIME = 2, 40
_STEPS_PER_BOARD, _STEPS_PER_FAR_BOARD, _STEPS_PER_IMPOSTOR = 14, 60, 8
_SPECK_GAINS = np.array([0, 30, 4], np.float32)  # for each map
_CLOSE_UP, _INVERTED, _BOARD, _OTHER = range(len(PICTURE_KINDS))

# Maps, the weights of their cells, how well each map is known, and each picture's kind.
Answers = tuple[Tensor, Tensor, Tensor, Tensor]


class SolderBatches(Dataset):
    """Item n is the batch of step n. The pictures that have maps come first."""

    def __init__(self, batch_size: int, seed: int) -> None:
        self._batch_size, self._seed = batch_size, seed
        self._boards, self._far_boards = DefectPool((seed, 2000), 32), BoardPool((seed, 2001), 24)

    def __getitem__(self, step: int) -> tuple[Tensor, Answers]:
        dice = Dice(f"{self._seed} solder {step}")
        side = dice.weighted(_SIDES_PX)
        count = max(4, round(self._batch_size * (_USUAL_SIDE_PX / side) ** 2))
        boards, arrays, unmapped = (
            max(1, round(count * share)) for share in (_BOARD_SHARE, _ARRAY_SHARE, _UNMAPPED_SHARE)
        )
        balls = [view for _ in range(arrays) if (view := self._array(step, side, dice))]
        near = [self._near_board(step, side, dice) for _ in range(boards)]
        close = [
            self._close_up(step, side, dice) for _ in range(count - len(balls) - boards - unmapped)
        ]
        labelled = [(picture.pixels, _CLOSE_UP) for picture in close]
        labelled += [(as_on_a_screen(view.pixels), _kind_of(view)) for view in balls]
        labelled += [(_toned(view.pixels, dice), _kind_of(view)) for view in near]
        labelled += [self._unmapped(step, side, dice) for _ in range(unmapped)]
        shares = [picture.shares for picture in close] + [_shares_of(view) for view in balls + near]
        size = (side // STRIDE_PX,) * 2
        maps = [cv2.resize(s, size, interpolation=cv2.INTER_AREA) / np.float32(255) for s in shares]
        known = torch.ones(len(maps), len(MAPS))
        with_subject = len(close) + len(balls)
        known[with_subject:, MAPS.index("subject")] = 0
        known[:with_subject, MAPS.index("solder")] = 0.15  # joints on their far side have no mask
        pictures, kinds = zip(*labelled)
        answers = (_stacked(maps), _stacked([*map(_weights, maps)]), known, torch.tensor(kinds))
        return torch.from_numpy(np.stack(pictures)[:, None]), answers

    def _close_up(self, step: int, side: int, dice: Dice) -> CloseUpPicture:
        number = step * _SPECIMENS_PER_STEP + dice.randrange(SPECIMEN_POOL)
        return numbered_specimen(self._seed, number).picture(side, dice)

    def _array(self, step: int, side: int, dice: Dice) -> Simulated | None:
        for _ in range(_DRAWS_FOR_AN_ARRAY):
            projection = self._boards.draw(step // _STEPS_PER_BOARD + 3, dice)
            if view := ball_view(projection, side, dice, dice.chance(_RAW_SHARE)):
                return view
        return None

    def _near_board(self, step: int, side: int, dice: Dice) -> Simulated:
        projection = self._boards.draw(step // _STEPS_PER_BOARD + 3, dice)
        if dice.chance(0.15):
            return close_up(projection, (side, side), dice)
        px_per_mm, raw = dice.log_uniform(14, 40), dice.chance(_RAW_SHARE)
        return random_view(projection, (side, side), px_per_mm, dice, raw)

    def _unmapped(self, step: int, side: int, dice: Dice) -> tuple[np.ndarray, int]:
        kind = dice.weighted({_INVERTED: 3, _BOARD: 4.2, _OTHER: 2.8})
        if kind == _INVERTED:
            return ~self._close_up(step, side, dice).pixels, kind
        if kind == _BOARD and dice.chance(0.2):
            pixels = self._large_board(step, side, dice)
        elif kind == _BOARD:
            view = self._far_board(step, int(side * dice.uniform(1, 1.8)), dice)
            pixels, kind = view.pixels, _kind_of(view)
        else:
            pixels = self._other(step, dice)
        pixels = to_8_bit(resized(pixels, side / len(pixels))[0])
        if dice.chance(0.4):
            return ~pixels, _INVERTED if kind == _CLOSE_UP else kind
        return pixels, kind

    def _far_board(self, step: int, side: int, dice: Dice) -> Simulated:
        if dice.chance(0.3):
            projection = self._boards.draw(step // _STEPS_PER_BOARD + 3, dice)
        else:
            projection = self._far_boards.draw(step // _STEPS_PER_FAR_BOARD + 3, dice)
        if dice.chance(0.3):
            return close_up(projection, (side, side), dice)
        if dice.chance(0.35):
            return random_view(projection, (side, side), side / dice.log_uniform(7, 40), dice)
        # Seen whole, a board is a dark rectangle with bright holes, and so is a pad.
        x0, y0, x1, y1 = projection.view_xyxy_mm
        px_per_mm = side / dice.uniform(x1 - x0, y1 - y0) * dice.uniform(0.75, 1.2)
        centre, turn = ((x0 + x1) / 2, (y0 + y1) / 2), random_turn_deg(dice)
        view = view_matrix(centre, (side, side), px_per_mm, turn, dice.chance(0.5))
        return projection.radiograph(view, (side, side), dice)

    def _large_board(self, step: int, side: int, dice: Dice) -> np.ndarray:
        """Mirrored out to a size at which its detail is mere texture."""
        projection = self._far_boards.draw(step // _STEPS_PER_FAR_BOARD + 3, dice)
        view = random_view(projection, (side, side), side / dice.uniform(22, 40), dice)
        board = np.pad(view.pixels, (0, int(side * dice.uniform(0.7, 2.5))), "reflect")
        black = dice.choice((0, dice.uniform(0, 140)))  # thin boards come out pale
        board = cv2.convertScaleAbs(board, alpha=1 - black / 255, beta=black)
        return np.pad(board, int(len(board) * dice.log_uniform(0.01, 0.15)), constant_values=255)

    def _other(self, step: int, dice: Dice) -> np.ndarray:
        if dice.chance(0.12):  # the empty beam
            shape = (dice.randint(100, 300),) * 2
            field = ripples(shape, dice.randint(2, 5), dice) * dice.log_uniform(0.1, 30)
            return to_8_bit(field + ripples(shape, len(field), dice))
        number = step // _STEPS_PER_IMPOSTOR + dice.randrange(_IMPOSTORS_AT_A_TIME)
        picture = numbered_impostor(self._seed, number)
        side = min(len(picture), int(len(picture) * dice.uniform(0.4, 1.3)))
        x, y = (dice.randint(0, len(picture) - side) for _ in "xy")
        crop = np.rot90(picture[y : y + side, x : x + side], dice.randrange(4))
        return cv2.convertScaleAbs(crop.copy(), alpha=dice.choice((1, dice.uniform(1, 2))))


def _toned(pixels: np.ndarray, dice: Dice) -> np.ndarray:
    """A board is mapped with its shadows lifted, and told from a close-up without."""
    return with_shadows_lifted(pixels) if dice.chance(_LIFTED_SHARE) else to_8_bit(pixels)


def _stacked(maps: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(maps)).permute(0, 3, 1, 2).contiguous()


def _weights(maps: np.ndarray) -> np.ndarray:
    """Stray balls and pinholes have too little area to be learnt, unless their cells weigh more."""
    specks = maps * np.maximum(0.55 - cv2.blur(maps, (7, 7)), 0)
    return 1 + cv2.dilate(specks, None) * _SPECK_GAINS


def _kind_of(view: Simulated) -> int:
    """A view of a board is a close-up where a ball array or a leadless package fills it."""
    padded = np.isin(view.parts.class_names, ("bga", "qfn"))
    share = box_areas(view.parts.boxes_xyxy_px[padded]).max(initial=0) / view.pixels.size
    return _CLOSE_UP if share > 0.55 else NO_KIND if share > 0.25 else _BOARD


def _shares_of(view: Simulated) -> np.ndarray:
    solder, void = (cv2.compare(view.solder_mask, level, cv2.CMP_GT) for level in (0, 1))
    return cv2.merge([solder, solder, void])
