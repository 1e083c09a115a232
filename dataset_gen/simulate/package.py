"""A part in its own frame: lands around a body that is centred on the origin."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from dataset_gen.board import Component, Hole, Pad, PadShape, Side
from dataset_gen.geometry import as_polygon, bounds, placement, rectangle, transform


class Land(NamedTuple):
    x: float
    y: float
    w: float
    h: float
    drill: float = 0.0
    shape: PadShape = "roundrect"

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def outer_x(self) -> float:
        return self.x + self.w / 2

    @property
    def inner_x(self) -> float:
        return self.x - self.w / 2


@dataclass(frozen=True)
class Package:
    class_name: str
    name: str
    length: float  # of the body, along x
    width: float
    lands: tuple[Land, ...]
    surely_dense: bool = False  # of a capacitor, by its value

    @property
    def through_hole(self) -> bool:
        return 2 * sum(land.drill > 0 for land in self.lands) > len(self.lands)

    @property
    def reach(self) -> tuple[float, float]:
        """How far the body and lands go from the centre, in x and y."""
        return (
            max([self.length / 2, *(abs(land.x) + land.w / 2 for land in self.lands)]),
            max([self.width / 2, *(abs(land.y) + land.h / 2 for land in self.lands)]),
        )

    def turned(self, quarters: int) -> Self:
        """As `Sketch.turned` shows it."""
        package = self
        for _ in range(quarters % 4):
            lands = tuple(Land(a.y, -a.x, a.h, a.w, a.drill, a.shape) for a in package.lands)
            package = replace(package, length=package.width, width=package.length, lands=lands)
        return package

    def is_inner(self, land: Land) -> bool:
        """Whether a land lies under the middle of the body, as a thermal pad does."""
        return len(self.lands) > 2 and (
            abs(land.x) < max(land.w / 2, self.length / 8)
            and abs(land.y) < max(land.h / 2, self.width / 8)
        )

    def right_lands(self) -> list[Land]:
        """The lands along the +x side, from top to bottom."""
        side = [
            land
            for land in self.lands
            if land.x > 0
            and not self.is_inner(land)
            and land.outer_x - self.length / 2 >= abs(land.y) + land.h / 2 - self.width / 2
        ]
        return sorted(side, key=lambda land: land.y)

    def placed(
        self, ref: str, x_mm: float, y_mm: float, rotation_deg: float, side: Side
    ) -> Component:
        to_board = placement(x_mm, y_mm, rotation_deg)
        centres = transform(to_board, [(land.x, land.y) for land in self.lands]).tolist()
        pads = tuple(
            Pad(
                *(str(number), x, y, land.w, land.h, rotation_deg, land.shape, side),
                hole=Hole(x, y, land.drill, plated=True) if land.drill else None,
                pasted=not land.drill,
            )
            for number, (land, (x, y)) in enumerate(zip(self.lands, centres), 1)
        )
        body = rectangle(x_mm, y_mm, self.length, self.width, rotation_deg)
        return Component(
            ref, self.class_name, self.name, x_mm, y_mm, rotation_deg, side, pads=pads, body_mm=body
        )


def package_of(part: Component) -> tuple[Package, np.ndarray]:
    """A design's part as a package, and the matrix from that package to the board."""
    to_part = np.linalg.inv(placement(part.x_mm, part.y_mm, part.rotation_deg))
    x0, y0, x1, y1 = bounds(transform(to_part, part.body_mm or as_polygon(part.extent_mm)))
    to_package = placement(-(x0 + x1) / 2, -(y0 + y1) / 2) @ to_part
    centres = transform(to_package, [(pad.x_mm, pad.y_mm) for pad in part.pads])
    lands = []
    for pad, (x, y) in zip(part.pads, centres.tolist()):
        crosswise = round((pad.rotation_deg - part.rotation_deg) / 90) % 2
        w, h = (pad.height_mm, pad.width_mm) if crosswise else (pad.width_mm, pad.height_mm)
        if min(w, h) > 0 and (pad.hole is None or pad.hole.plated):
            lands.append(Land(x, y, w, h, pad.hole.diameter_mm if pad.hole else 0.0, pad.shape))
    size = max(x1 - x0, 0.2), max(y1 - y0, 0.2)
    package = Package(part.class_name, part.footprint, *size, tuple(lands), part.is_dense_capacitor)
    return package, np.linalg.inv(to_package)
