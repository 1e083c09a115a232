"""Choosing between placements that claim the same pixels, or finding that it cannot be done."""

import numpy as np
from scipy.spatial import KDTree

from dataset_gen.board import Board
from dataset_gen.geometry import transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Overlap, cell_means, sigma_of
from dataset_gen.register.placement import Placement, check_zoom
from dataset_gen.register.raster import Picture
from dataset_gen.register.reference import Reference

SAME_PLACE_MM = 0.15  # under half the finest pitch

_MIN_LEAD_SIGMA = 4.0
_MOST_RIVAL_SUPPORT = 0.65
_DIFFERING_SHARE = 0.3  # of a cell's detail; a misfit of under a pixel stays below it


def clear_winner(
    reference: Reference, picture: Picture, contest: list[Placement]
) -> Placement | None:
    """The placement that the image sides with wherever another disagrees with it.

    Where two draw the same thing, as in a ball grid or a panel, there is no evidence either way.
    The first of the contest holds, and its part of the image is what they are judged on.
    """
    if len(contest) == 1:
        return contest[0]
    to_grid, size = contest[0].footprint.grid(check_zoom(contest[0].footprint))
    image = picture.detail(to_grid, size)
    drawn = {
        each: Overlap.of(reference, image, each.camera.followed_by(to_grid)).design
        * each.camera.polarity
        for each in contest
    }
    best = max(filter(Placement.holds, contest), key=lambda each: np.vdot(image, drawn[each]))
    settled = (
        best.distance_mm(rival.camera) <= SAME_PLACE_MM
        or _outweighs(image, drawn[best], drawn[rival])
        or _same_labels(reference.board, picture, best, rival.camera)
        for rival in contest
    )
    return best if all(settled) else None


def _outweighs(image: np.ndarray, own: np.ndarray, other: np.ndarray) -> bool:
    differing = cell_means((own - other) ** 2) > _DIFFERING_SHARE * cell_means(own**2 + other**2)
    for_own, for_other = (cell_means(image * each)[differing] for each in (own, other))
    clear = for_other.sum() < _MOST_RIVAL_SUPPORT * for_own.sum()
    return bool(clear and sigma_of(for_own - for_other) >= _MIN_LEAD_SIGMA)


def _same_labels(board: Board, picture: Picture, best: Placement, rival: Camera) -> bool:
    """A panel's design may repeat its references, and then it is all one which copy is seen."""
    names = {name: n for n, name in enumerate({(p.ref, p.value, p.side) for p in board.components})}
    slack_px = SAME_PLACE_MM * best.footprint.px_per_mm
    # The name is a third coordinate, so that only parts of one name can be near each other.
    first, second = (
        np.array(
            [
                (
                    *transform(camera.homography(p.side), p.centre_mm),
                    2 * slack_px * names[p.ref, p.value, p.side],
                )
                for p in board.components
            ]
        )
        for camera in (best.camera, rival)
    )
    for these, those in ((first, second), (second, first)):
        in_view = these[((these[:, :2] >= 0) & (these[:, :2] <= picture.size)).all(axis=1)]
        if not len(in_view) or KDTree(those).query(in_view)[0].max() > slack_px:
            return False
    return True
