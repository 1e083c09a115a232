"""Finding every copy of a board in a radiograph, or saying why it cannot be done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dataset_gen.board import Board
from dataset_gen.errors import InputError
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint
from dataset_gen.register.placement import Placement, lead_over, polished, settle
from dataset_gen.register.points import PointPair, matrices_through
from dataset_gen.register.raster import Picture
from dataset_gen.register.reference import Reference
from dataset_gen.register.search import Candidate
from dataset_gen.register.sweeps import alike, blind_sweeps

_TRIALS_PER_BATCH = 5
_RIVAL_TRIALS = 6
_RIVAL_SCORE_SHARE = 0.55  # of the coarse score; weaker candidates explain too little to matter
_COPY_SCORE_SHARE = 0.15  # a copy's score falls with the share of it that is in view
_MIN_LEAD_SIGMA = 4.0
_MIN_LEAD_SHARE = 0.06
_SAME_PLACE_MM = 0.15  # under half the finest pitch
_ROOM_FOR_A_COPY = 0.25  # of a board's area
_POINTS_ADVICE = "give three point pairs with --points"


class Registrar:
    """Places one design. It remembers the last set-up, and tries that first."""

    def __init__(self, board: Board) -> None:
        self.reference = Reference(board)
        self._last_camera: Camera | None = None

    def place(
        self, picture: Picture, px_per_mm: float | None = None, pairs: Sequence[PointPair] = ()
    ) -> list[Placement]:
        """Raises InputError unless the match is beyond doubt. `px_per_mm` is only a hint."""
        if pairs:
            first, others = self._through(picture, pairs), []
        else:
            first, others = self._search(picture, px_per_mm)
        candidates = _best_first(self._neighbours(picture, first) + others)
        if not pairs:
            winner = self._unrivalled(picture, first, candidates)
            if winner is None:
                raise InputError(
                    f"the view fits the design {self.reference.board.name} in several places,"
                    f" as the inside of a ball grid does; show more of the board, or {_POINTS_ADVICE}"
                )
            first = winner
        placements = [
            replace(each, camera=polished(self.reference, picture, each))
            for each in self._with_copies(picture, first, candidates)
        ]
        self._last_camera = placements[0].camera
        return placements

    def _through(self, picture: Picture, pairs: Sequence[PointPair]) -> Placement:
        settled = [
            settle(self.reference, picture, Camera.flat(matrix, polarity))
            for matrix in matrices_through(self.reference.board, pairs)
            for polarity in (-1, 1)
        ]
        if convincing := [each for each in settled if each and each.convincing]:
            return max(convincing, key=lambda each: each.sigma)
        raise InputError(
            f"the design {self.reference.board.name} does not match the image where the point pairs"
            " put it; check the pairs, and that this is the board's design"
        )

    def _search(
        self, picture: Picture, px_per_mm: float | None
    ) -> tuple[Placement, list[Candidate]]:
        for batch in map(_best_first, self._batches(picture, px_per_mm)):
            for candidate in batch[:_TRIALS_PER_BATCH]:
                placement = settle(self.reference, picture, candidate.camera)
                if placement and placement.convincing:
                    return placement, batch
        raise InputError(
            f"the design {self.reference.board.name} was not found in the image; check that it is"
            f" this board's design and revision or, for a close-up or a steep tilt, {_POINTS_ADVICE}"
        )

    def _batches(self, picture: Picture, px_per_mm: float | None) -> Iterator[list[Candidate]]:
        if self._last_camera:
            yield alike(self.reference, picture, self._last_camera, peaks=1)
        if px_per_mm:
            yield from blind_sweeps(self.reference, picture, px_per_mm)
        yield from blind_sweeps(self.reference, picture)

    def _neighbours(self, picture: Picture, first: Placement) -> list[Candidate]:
        """Candidates for rivals and for further copies."""
        board_px = (self.reference.side_mm * first.footprint.px_per_mm) ** 2
        room = (picture.size[0] * picture.size[1] - first.footprint.area_px) / board_px
        candidates = alike(self.reference, picture, first.camera, peaks=4 + int(2 * room))
        if room > _ROOM_FOR_A_COPY:
            candidates += alike(self.reference, picture, first.camera, 1, any_angle=True)
        return candidates

    def _unrivalled(
        self, picture: Picture, placement: Placement, candidates: list[Candidate]
    ) -> Placement | None:
        """The one placement that explains this part of the image, if there is only one."""
        near = [each for each in candidates if self._covers(picture, placement, each.camera)]
        strong = [each for each in near if each.score >= _RIVAL_SCORE_SHARE * near[0].score]
        slack_mm = 2 * _SAME_PLACE_MM + 0.0
        elsewhere = [each for each in strong if placement.distance_mm(each.camera) > slack_mm]
        settled = [
            settle(self.reference, picture, each.camera) for each in elsewhere[:_RIVAL_TRIALS]
        ]
        contest = [placement, *filter(None, settled)]
        best = max(contest, key=lambda each: each.sigma * each.agreement * each.convincing)
        for rival in contest:
            if best.distance_mm(rival.camera) > _SAME_PLACE_MM:
                sigma, share = lead_over(self.reference, picture, best, rival)
                if sigma < _MIN_LEAD_SIGMA or share < _MIN_LEAD_SHARE:
                    return None
        return best

    def _with_copies(
        self, picture: Picture, first: Placement, candidates: list[Candidate]
    ) -> list[Placement]:
        copies, failures = [first], 0
        for candidate in candidates:
            if failures >= _TRIALS_PER_BATCH + len(copies):
                break
            if candidate.score < _COPY_SCORE_SHARE * candidates[0].score:
                break
            if any(self._covers(picture, each, candidate.camera) for each in copies):
                continue
            copy = settle(self.reference, picture, candidate.camera)
            copy = copy and copy.convincing and self._unrivalled(picture, copy, candidates) or None
            if copy and not any(self._covers(picture, each, copy.camera) for each in copies):
                copies.append(copy)
            else:
                failures += 1
        return copies

    def _covers(self, picture: Picture, placement: Placement, camera: Camera) -> bool:
        """Whether both claim the same pixels. Bounds of neighbours in a panel may overlap a little."""
        other = Footprint.of(self.reference, picture, camera)
        if other is None:
            return False
        own = placement.footprint
        return own.shared_area_px(other) > 0.4 * min(own.area_px, other.area_px)


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)
