"""Cuts out each joint as the ensemble sees it, in training and inspection alike.

A view is stretched over the pad and a margin, with the toe to the right, so that all joints look
much alike. Beside it lie the median of like joints, and what the design puts there. A wide view
shows the body too, which tells whether a part is there and how it lies.
"""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from dataset_gen.board import Board, Side
from dataset_gen.geometry import Polygon, placement, transform
from dataset_gen.register.reference import BODY_DENSITIES
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.scene import SIDES
from dataset_gen.simulate.sketch import SUBPIXEL_BITS
from dataset_gen.taxonomy import CLASS_NAMES
from dataset_gen.terminals import ROLES, Terminals
from dataset_gen.window import grey_window
from xray_detect.models.joint_layout import CHANNEL_COUNT, FACT_COUNT, VIEW_PX, WIDE

ROLE_FACTS = slice(len(CLASS_NAMES), len(CLASS_NAMES) + len(ROLES))
_SPAN_FACTOR, _SPAN_MARGIN_MM = 1.45, 0.8
_WIDE_FACTOR, _WIDE_INWARD = 2.4, 0.15  # of the near view's mean side, and of its own
_DRAWING_PX_PER_MM, _DRAWING_PIXELS = 32.0, 16e6
_FINEST_PX_PER_MM = 64.0
_LONGEST_SIDE_PX = 32000  # OpenCV's remap takes no more
_MOST_PEERS, _PEERS_FOR_A_MEDIAN = 31, 5
_FAINT_BODY = 0.1
_STEPS = (np.arange(VIEW_PX, dtype=np.float32) + 0.5) / VIEW_PX - 0.5
_GRID = np.stack(
    [np.ones(VIEW_PX**2, np.float32), np.tile(_STEPS, VIEW_PX), _STEPS.repeat(VIEW_PX)]
)
_MIDDLE = slice(VIEW_PX // 2 - 2, VIEW_PX // 2 + 2)

Matrices = Mapping[Side, np.ndarray]  # from the board's mm to pixels


class Sampler:
    """An image from which parallelograms are cut without aliasing."""

    def __init__(self, values: np.ndarray, to_px: np.ndarray) -> None:
        self._levels, self._to_px = [values], to_px

    @classmethod
    def of_radiograph(
        cls, pixels: np.ndarray, dense_is_bright: bool, px_per_mm: float
    ) -> "Sampler":
        """At full depth, with its window from -2 for dense material to 2."""
        low, high = grey_window(pixels)
        zoom = min(1.0, _FINEST_PX_PER_MM / px_per_mm, _LONGEST_SIDE_PX / max(pixels.shape))
        values = pixels.astype(np.float32)
        if zoom < 1:
            values = cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        values -= (low + high) / 2
        values *= (-4 if dense_is_bright else 4) / (high - low)
        return cls(values.clip(-2.5, 2.5, out=values), placement(0, 0, scale=zoom))

    def cut(self, frames: np.ndarray) -> np.ndarray:
        """`frames` holds each view's centre and the middles of its right and lower edges."""
        centres, *edges = np.moveaxis(transform(self._to_px, frames), 1, 0)
        axes = np.stack([centres, *(2 * (edge - centres) for edge in edges)], axis=1)
        steps_px = np.linalg.norm(axes[:, 1:], axis=2).prod(axis=1) ** 0.5 / VIEW_PX
        levels = np.log2(steps_px * 1.25).clip(0).astype(int)
        depth = self._levels[0].shape[2:]
        views = np.empty((len(frames), VIEW_PX**2, *depth), self._levels[0].dtype)
        for level in np.unique(levels).tolist():
            while len(self._levels) <= level:
                self._levels.append(cv2.pyrDown(self._levels[-1]))
            chosen = np.flatnonzero(levels == level)
            for rows in np.array_split(chosen, math.ceil(len(chosen) / _LONGEST_SIDE_PX)):
                scaled = ((axes[rows] - [[0.5], [0], [0]]) / 2**level).astype(np.float32)
                x, y = scaled[..., 0] @ _GRID, scaled[..., 1] @ _GRID
                views[rows] = cv2.remap(
                    self._levels[level], x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
                )
        return views.reshape(-1, VIEW_PX, VIEW_PX, *depth)


class JointViews:
    """The joints of some parts of a board, part after part. Keep it for further images.

    A board that is not `designed` was guessed from an image: only its pads are shown, roughly.
    """

    def __init__(self, board: Board, parts: Sequence[Terminals], designed: bool = True) -> None:
        self.parts, self.designed = parts, designed
        self.owners = np.repeat(np.arange(len(parts)), [len(each) for each in parts])
        self.roles, self.centres_mm, self.outward, lengths, widths = (
            np.concatenate([getattr(each, name) for each in parts])
            for name in ("roles", "centres_mm", "outward", "lengths_mm", "widths_mm")
        )
        self.sizes_mm = np.column_stack([lengths, widths])
        self.spans_mm = self.sizes_mm * _SPAN_FACTOR + _SPAN_MARGIN_MM
        self._on_top = np.array([each.part.side == "top" for each in parts])[self.owners]
        self._kinds = self._like_joints()
        self._drawings = _drawings(board, designed)
        self._near_mm = self._frames_mm(self.spans_mm, 0)
        sides_mm = self.spans_mm.prod(axis=1, keepdims=True) ** 0.5 * _WIDE_FACTOR
        self._wide_mm = self._frames_mm(sides_mm, _WIDE_INWARD * (self.roles == "end"))

    def rows_of(self, part_number: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.owners, (part_number, part_number + 1)))

    def frames_px(self, matrices: Matrices, rows: np.ndarray) -> np.ndarray:
        return self._in_image(self._near_mm, matrices, rows)

    def inputs(
        self,
        image: Sampler,
        matrices: Matrices,
        rows: np.ndarray,
        golden: np.ndarray | None = None,
    ) -> np.ndarray:
        """For the joints `rows`, which are also all that they are compared with.

        `golden` has their views on a good board; those stand in where like joints are few.
        """
        frames_px = self.frames_px(matrices, rows)
        inputs = np.zeros((len(rows), CHANNEL_COUNT, VIEW_PX, VIEW_PX), np.float32)
        inputs[:, 0] = views = image.cut(frames_px)
        typical, inputs[:, 2], peer_counts = _peers(views, self._kinds[rows])
        if golden is not None:
            few = (peer_counts < _PEERS_FOR_A_MEDIAN - 1) & ~np.isnan(golden[:, 0, 0])
            typical[few], peer_counts[few] = golden[few], 1
        inputs[:, 1] = (views - typical) * (2 * (peer_counts > 0)).astype("f4")[:, None, None]
        inputs[:, WIDE.start] = image.cut(self._in_image(self._wide_mm, matrices, rows))
        self._draw(inputs[:, 3 : WIDE.start], self._near_mm, matrices, rows)
        self._draw(inputs[:, WIDE.start + 1 : WIDE.stop], self._wide_mm, matrices, rows)
        inputs[:, -1, 0, :FACT_COUNT] = self._facts(rows, frames_px, views, peer_counts)
        return inputs

    def _frames_mm(self, spans_mm: np.ndarray, inward: np.ndarray | float) -> np.ndarray:
        reaches = np.pad(spans_mm / 2 * (1, 1j), ((0, 0), (1, 0)))
        reaches -= (inward * spans_mm[:, 0])[:, None]
        points = self.centres_mm[:, None] + reaches * self.outward[:, None]
        return np.stack([points.real, points.imag], axis=-1)

    def _in_image(self, frames_mm: np.ndarray, matrices: Matrices, rows: np.ndarray) -> np.ndarray:
        top, bottom = (transform(matrices[side], frames_mm[rows]) for side in SIDES)
        return np.where(self._on_top[rows, None, None], top, bottom)

    def _draw(
        self, channels: np.ndarray, frames_mm: np.ndarray, matrices: Matrices, rows: np.ndarray
    ) -> None:
        """Fills in pads, bodies, holes if there is a channel for them, and last the other side."""
        for side, far, own in zip(SIDES, SIDES[::-1], (self._on_top[rows], ~self._on_top[rows])):
            if not own.any():
                continue
            frames = frames_mm[rows[own]]
            layers = self._drawings[side].cut(frames)
            channels[own, :-1] = np.moveaxis(layers, -1, 1)[:, : channels.shape[1] - 1]
            if self.designed:
                behind = transform(np.linalg.inv(matrices[far]) @ matrices[side], frames)
                channels[own, -1] = self._drawings[far].cut(behind)[..., -1]
        channels *= 1 / 128

    def _like_joints(self) -> np.ndarray:
        numbers: dict[tuple, int] = {}
        # Resistors look the same whatever their value.
        names = [
            (p.class_name, p.footprint, p.side, "" if p.class_name == "resistor" else p.value)
            for p in (each.part for each in self.parts)
        ]
        sizes = self.sizes_mm.round(2) if self.designed else np.log(self.sizes_mm * 4).round()
        keys = zip(self.owners.tolist(), self.roles.tolist(), *sizes.T.tolist())
        return np.array([numbers.setdefault((names[n], *rest), len(numbers)) for n, *rest in keys])

    def _facts(
        self, rows: np.ndarray, frames_px: np.ndarray, views: np.ndarray, peer_counts: np.ndarray
    ) -> np.ndarray:
        classes = np.array([each.part.class_name for each in self.parts])[self.owners[rows]]
        counts = np.bincount(self.owners)[self.owners[rows]]
        reach_px = np.linalg.norm(frames_px[:, 1] - frames_px[:, 0], axis=1)
        columns = [
            *(classes == name for name in CLASS_NAMES),
            *(self.roles[rows] == role for role in ROLES),
            *np.log(self.sizes_mm[rows].T * 1.5),
            np.log((2 * reach_px / self.spans_mm[rows, 0]).clip(0, _FINEST_PX_PER_MM) / 20),
            np.log(counts.clip(0, 64) / 4) / 2,
            np.log1p(peer_counts.clip(0, _MOST_PEERS)) / 2,
            peer_counts == 0,
            np.full(len(rows), self.designed),
            # How dark a joint is in this image, and how bright the board around it.
            np.full(len(rows), np.median(views[:, _MIDDLE, _MIDDLE].mean(axis=(1, 2)))),
            np.full(len(rows), np.median(views[:, 1, ::4].max(axis=1))),
        ]
        return np.pad(np.column_stack(columns), ((0, 0), (0, FACT_COUNT - len(columns))))


def _peers(views: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each view, what the others of its kind look like, how they vary, and their number."""
    typical, spreads, counts = np.empty_like(views), np.zeros_like(views), np.empty(len(views))
    order = np.argsort(kinds, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        counts[group] = others = len(group) - 1
        if len(group) >= _PEERS_FOR_A_MEDIAN:
            some = np.sort(views[group[:: math.ceil(len(group) / _MOST_PEERS)]], axis=0)
            third, quarter = len(some) // 3, len(some) // 4
            typical[group] = some[third : len(some) - third].mean(axis=0)
            spreads[group] = 2 * (some[-1 - quarter] - some[quarter])
        else:
            typical[group] = (views[group].sum(axis=0) - views[group]) / max(others, 1)
    return typical, spreads, counts


def _drawings(board: Board, designed: bool) -> dict[Side, Sampler]:
    """Each side's layers: pads, bodies, holes, and what the side shows from behind."""
    x0, y0, x1, y1 = board.box_xyxy_mm
    view_mm = (x0 - 5, y0 - 5, x1 + 5, y1 + 5)
    room = math.sqrt(_DRAWING_PIXELS / ((x1 - x0 + 10) * (y1 - y0 + 10)))
    canvas = Canvas(view_mm, min(_DRAWING_PX_PER_MM, room))

    def drawn(shapes: list[tuple[Polygon, float]]) -> np.ndarray:
        values = np.zeros(canvas.shape, np.uint8)
        for ring, (_, level) in zip(canvas.fixed_point(shape for shape, _ in shapes), shapes):
            cv2.fillPoly(values, [ring], round(level * 160), shift=SUBPIXEL_BITS)
        return values

    holes, drawings = drawn([]), {}
    drills = [(via.x_mm, via.y_mm, via.drill_mm) for via in board.vias]
    for hole in (*board.holes, *(pad.hole for pad in board.pads if pad.hole)):
        drills.append((hole.x_mm, hole.y_mm, hole.diameter_mm))
    for centre, (*_, diameter) in zip(canvas.fixed_point([d[:2]] for d in drills), drills):
        radius = round(diameter / 2 * canvas.px_per_mm * 2**SUBPIXEL_BITS)
        cv2.circle(holes, centre[0].tolist(), radius, 160, -1, shift=SUBPIXEL_BITS)
    for side in SIDES:
        pads = drawn([(pad.outline_mm(), 1) for pad in board.pads if pad.side == side or pad.hole])
        parts = [p for p in board.components if p.fitted and p.side == side and p.body_mm]
        shapes = [(p.body_mm, BODY_DENSITIES.get(p.class_name, _FAINT_BODY)) for p in parts]
        bodies = drawn(sorted(shapes, key=lambda shape: shape[1]) if designed else [])
        layers = cv2.merge([pads, bodies, holes, cv2.addWeighted(pads, 0.5, bodies, 1, 0)])
        drawings[side] = Sampler(layers, canvas.mm_to_px())
    return drawings
