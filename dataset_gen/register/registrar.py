"""Finding every copy of a board in a radiograph, or saying why it cannot be done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dataset_gen.board import Board
from dataset_gen.errors import InputError
from dataset_gen.register.camera import Camera
from dataset_gen.register.overlap import Footprint
from dataset_gen.register.placement import Placement, polished, settle
from dataset_gen.register.points import PointPair, matrices_through
from dataset_gen.register.raster import Picture
from dataset_gen.register.reference import Reference
from dataset_gen.register.rivals import SAME_PLACE_MM, clear_winner
from dataset_gen.register.search import Candidate
from dataset_gen.register.sweeps import alike, blind_sweeps

_TRIALS_PER_BATCH = 5
_MOST_RIVALS = 40
_RIVAL_SCORE_SHARE = 0.55  # of the coarse score; weaker candidates explain too little to matter
_COPY_SCORE_SHARE = 0.15  # a copy's score falls with the share of it that is in view
_SUGGESTIVE_SIGMA = 8.0  # too little to accept, but probably the right design
_MIN_SIGMA_AT_POINTS = 5.0  # one place is tried, not millions, so less is proof
_MIN_VIEW_FOR_TURNS = 0.3  # of a board's area
_RIVAL_OVERLAP = 0.4  # the bounds of neighbours in a panel may overlap a little
_POINTS_ADVICE = "give three point pairs with `annotate --points`"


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
            first = self._through(picture, pairs)
            candidates = _best_first(self._neighbours(picture, first))
        else:
            found, batch = self._search(picture, px_per_mm)
            candidates = _best_first(self._neighbours(picture, found) + batch)
            if not (winner := self._unrivalled(picture, found, candidates)):
                raise self._ambiguous("fits it in several places, as inside a ball grid")
            first = winner
        placements = [
            replace(each, camera=polished(self.reference, picture, each))
            for each in self._with_copies(picture, first, candidates)
        ]
        self._last_camera = placements[0].camera
        return sorted(placements, key=_reading_order)

    def _through(self, picture: Picture, pairs: Sequence[PointPair]) -> Placement:
        settled = [
            settle(self.reference, picture, Camera.flat(matrix, polarity))
            for matrix in matrices_through(self.reference.board, pairs)
            for polarity in (-1, 1)
        ]
        if holding := [each for each in settled if each and each.holds(_MIN_SIGMA_AT_POINTS)]:
            return max(holding, key=lambda each: each.sigma)
        raise InputError(
            f"the design {self.reference.board.name} does not match the image where the point pairs"
            " put it; check the pairs, and that this is the board's design"
        )

    def _search(
        self, picture: Picture, px_per_mm: float | None
    ) -> tuple[Placement, list[Candidate]]:
        suggestive = False
        for batch in map(_best_first, self._batches(picture, px_per_mm)):
            for candidate in batch[:_TRIALS_PER_BATCH]:
                if placement := settle(self.reference, picture, candidate.camera):
                    if placement.holds():
                        return placement, batch
                    suggestive |= placement.holds(_SUGGESTIVE_SIGMA)
        if suggestive:
            raise self._ambiguous("may fit it, but too little is in view to be sure")
        raise InputError(
            f"the design {self.reference.board.name} does not match the image; check that it is"
            f" this board's design and revision or, for a close-up or steep tilt, {_POINTS_ADVICE}"
        )

    def _ambiguous(self, reason: str) -> InputError:
        return InputError(
            f"the view is ambiguous: the design {self.reference.board.name} {reason};"
            f" show more of the board, or {_POINTS_ADVICE}"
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
        room = picture.size[0] * picture.size[1] / board_px
        candidates = alike(self.reference, picture, first.camera, peaks=4 + int(2 * room))
        # Loose boards lie at any angle, and a round one may repeat itself at any angle.
        if room > _MIN_VIEW_FOR_TURNS:
            candidates += alike(self.reference, picture, first.camera, peaks=1, any_angle=True)
        return candidates

    def _unrivalled(
        self, picture: Picture, placement: Placement, candidates: list[Candidate]
    ) -> Placement | None:
        """The one placement that explains this part of the image, if there is only one."""
        near = [each for each in candidates if self._covers(picture, placement, each.camera)]
        rivals = [
            each.camera
            for each in near
            if each.score >= _RIVAL_SCORE_SHARE * near[0].score
            and placement.distance_mm(each.camera) > 2 * SAME_PLACE_MM
        ]
        contest, failures = [placement], 0
        for camera in rivals[:_MOST_RIVALS]:
            rival = settle(self.reference, picture, camera)
            contest += [rival] if rival else []
            failures += not (rival and rival.holds())
            if failures == _TRIALS_PER_BATCH:
                break
        return clear_winner(self.reference, picture, contest)

    def _with_copies(
        self, picture: Picture, first: Placement, candidates: list[Candidate]
    ) -> list[Placement]:
        copies, failures = [first], 0

        def is_free(camera: Camera) -> bool:
            return not any(self._covers(picture, each, camera) for each in copies)

        for candidate in candidates:
            too_weak = candidate.score < _COPY_SCORE_SHARE * candidates[0].score
            if too_weak or failures >= _TRIALS_PER_BATCH + len(copies):
                break
            if is_free(candidate.camera):
                copy = settle(self.reference, picture, candidate.camera)
                copy = (
                    self._unrivalled(picture, copy, candidates) if copy and copy.holds() else None
                )
                if copy and is_free(copy.camera):
                    copies.append(copy)
                else:
                    failures += 1
        return copies

    def _covers(self, picture: Picture, placement: Placement, camera: Camera) -> bool:
        """Whether the camera claims the same pixels."""
        own, other = placement.footprint, Footprint.of(self.reference, picture, camera)
        if other is None:
            return False
        return own.shared_area_px(other) > _RIVAL_OVERLAP * min(own.area_px, other.area_px)


def _reading_order(placement: Placement) -> float:
    """Row by row from the top left, for a panel that lies square."""
    x, y = placement.footprint.centre_px
    return float(y + 0.05 * x)


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: -each.score)
