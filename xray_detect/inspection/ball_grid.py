"""The empty places in a ball array, found with no design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.morphology import convex_hull_image

_FEWEST_BALLS = 5
_TOLERANCE = 0.25  # of the pitch
_ACROSS_COSINE = 0.75  # the second direction is at least 41 degrees from the first
_RECTANGULAR_SHARE = 0.8  # an array that fills this much of its box should have its corners
_MOVES = ((1, 0), (-1, 0), (0, 1), (0, -1))
_AROUND = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Gap:
    sites_px: np.ndarray  # (n, 2): neighbouring places that have no ball
    designed: bool  # the array turned half round has the same gap
    lone: bool  # one place, amid balls, in an array that is otherwise full


def nearest_pitch_px(centres_px: np.ndarray) -> float:
    return float(np.median(KDTree(centres_px).query(centres_px, 2)[0][:, 1]))


def find_gaps(centres_px: np.ndarray, is_bare: Callable[[np.ndarray], bool]) -> list[Gap]:
    """`is_bare` says whether a place is in view, and free of bridges and cut balls."""
    if len(centres_px) < _FEWEST_BALLS or (steps := _grid_steps(centres_px)) is None:
        return []
    return [
        gap
        for cells in _arrays(centres_px, steps)
        if len(cells) >= _FEWEST_BALLS
        for gap in _gaps(np.array(list(cells.values())), centres_px[list(cells)], steps, is_bare)
    ]


def _grid_steps(centres: np.ndarray) -> np.ndarray | None:
    """The two vectors from a ball to its neighbours, as rows. None for a single line."""
    neighbours = KDTree(centres).query(centres, min(9, len(centres)))[1][:, 1:]
    offsets = (centres[neighbours] - centres[:, None]).reshape(-1, 2)
    lengths, reach = np.hypot(*offsets.T), _TOLERANCE * nearest_pitch_px(centres)
    support = KDTree(offsets).query_ball_point(offsets, reach, return_length=True)
    candidates, steps = support >= max(2, support.max() / 3), []
    for _ in range(2):
        if not candidates.any():
            return None
        shortest = offsets[candidates][lengths[candidates].argmin()]
        step = np.median(offsets[np.hypot(*(offsets - shortest).T) < 2 * reach], axis=0)
        candidates &= np.abs(offsets @ step) < _ACROSS_COSINE * lengths * np.hypot(*step)
        steps.append(step)
    return np.array(steps)


def _arrays(centres: np.ndarray, steps: np.ndarray) -> Iterator[dict[int, tuple[int, int]]]:
    """Numbers balls by walking from each to the next, which follows a distorted grid too."""
    reach, tree = _TOLERANCE * np.hypot(*steps.T).min(), KDTree(centres)
    nexts = [tree.query(centres + move @ steps, distance_upper_bound=reach)[1] for move in _MOVES]
    unvisited = set(range(len(centres)))
    while unvisited:
        queue = [unvisited.pop()]
        cells = {queue[0]: (0, 0)}
        for ball in queue:
            for (di, dj), following in zip(_MOVES, nexts):
                if (other := int(following[ball])) in unvisited:
                    unvisited.remove(other)
                    cells[other] = (cells[ball][0] + di, cells[ball][1] + dj)
                    queue.append(other)
        yield cells


def _gaps(
    cells: np.ndarray, centres: np.ndarray, steps: np.ndarray, is_bare: Callable[[np.ndarray], bool]
) -> Iterator[Gap]:
    cells = cells - cells.min(axis=0)
    filled = np.zeros(cells.max(axis=0) + 1, bool)
    filled[tuple(cells.T)] = True
    empty = ~filled
    if filled.mean() < _RECTANGULAR_SHARE:
        empty &= convex_hull_image(filled, include_borders=False)
    sites, tree = np.zeros((*filled.shape, 2)), KDTree(cells)
    for cell in np.argwhere(empty):
        nearest = tree.query(cell)[1]
        sites[tuple(cell)] = site = centres[nearest] + (cell - cells[nearest]) @ steps
        empty[tuple(cell)] = is_bare(site)
    labels, count = ndimage.label(empty)
    for gap in (labels == label for label in range(1, count + 1)):
        turned, single = gap[::-1, ::-1], gap.sum() == 1
        central = single and (gap == turned).all()
        enclosed = filled[ndimage.binary_dilation(gap, _AROUND)].sum() == 8
        designed = not central and not filled[turned].any()
        yield Gap(sites[gap], designed, bool(empty.sum() == 1 and enclosed and not central))
