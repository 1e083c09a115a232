"""The shapes that solder takes, for one board's alloy, stencil and oven."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.package import Land
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import Sketch

_WIDEST_BEAD_MM = 1.6


@dataclass(frozen=True)
class Solder:
    per_mm: float  # copper equivalent
    print_mm: float  # the thickness of the printed metal, were it to lie flat
    spread: float  # the share of a land that it wets
    voiding: float | None  # from 0, which leaves a few, to 1; None for no void at all
    dice: Dice
    beading: float  # from 0, for joints that fill their lands' corners, to 1 for round beads

    @classmethod
    def random(cls, materials: Materials, dice: Dice) -> Self:
        alloy = materials.leaded_solder if dice.chance(0.3) else materials.tin
        spread = min(1.0, dice.uniform(0.8, 1.15))
        print_mm, beading = dice.log_uniform(0.035, 0.125), max(0.0, dice.uniform(-0.4, 1))
        return cls(alloy, print_mm, spread, dice.random() ** 2, dice, beading)

    def amount(self, share: float = 1.0) -> float:
        """A share of the print, varying from joint to joint."""
        return self.per_mm * self.print_mm * share * self.dice.uniform(0.8, 1.2)

    def film(self, sketch: Sketch, land: Land, share: float = 0.6) -> None:
        """The flat layer under a terminal, with voids."""
        if land.drill:
            return self.barrel(sketch, land)
        amount, w, h = self.amount(share), land.w * self.spread, land.h * self.spread
        rounding = 1 if land.shape == "oval" else 0.3 + 2 * (1 - self.spread)
        bead = self.beading * (min(w, h) < _WIDEST_BEAD_MM)
        edge = min(0.12 + 0.2 * bead, w / 3, h / 3)
        sketch.pillow(amount, land.x, land.y, w, h, edge, min(1, rounding + 0.6 * bead))
        self._voids(sketch, land, amount * 0.9)

    def drop(self, sketch: Sketch, land: Land, share: float = 1.7) -> None:
        """Paste that reflowed with nothing on it."""
        amount = self.amount(share)
        rounding = 1 if land.shape == "oval" else 0.15
        sketch.dome(amount, land.x, land.y, land.w, land.h, rounding)
        for _ in range(int((self.voiding or 0) * min(land.area, 2) * self.dice.uniform(0, 18))):
            x, y = land.x + self.dice.within(land.w * 0.3), land.y + self.dice.within(land.h * 0.3)
            sketch.ball(-self.per_mm * 0.7, x, y, min(self.dice.uniform(0.04, 0.12), self.print_mm))

    def residue(self, sketch: Sketch, land: Land) -> None:
        """What is left where a part was taken off: a plugged hole, or smears on the land."""
        dice = self.dice
        if land.drill:
            sketch.dome(
                self.per_mm * dice.log_uniform(0.05, 1), land.x, land.y, land.w * 0.7, land.h * 0.7
            )
            return
        for _ in range(dice.randint(1, 3)):
            w, h = land.w * dice.uniform(0.35, 1), land.h * dice.uniform(0.35, 1)
            x, y = land.x + dice.within((land.w - w) / 2), land.y + dice.within((land.h - h) / 2)
            sketch.dome(self.amount(dice.log_uniform(0.3, 2.5)), x, y, w, h, dice.random())

    def fillet(
        self, sketch: Sketch, wall_x: float, tip_x: float, y: float, width: float, height: float
    ) -> None:
        """A meniscus that climbs a wall at `wall_x` and runs out at `tip_x`."""
        run = tip_x - wall_x
        if abs(run) < 0.01:
            return
        window, dx, dy = sketch.grid(wall_x, y, 2 * run, width)
        along, across = dx / run, (2 * dy / width) ** 2
        begun = (dx * np.sign(run) * sketch.px_per_mm + 0.5).clip(0, 1)
        fall = (1 - np.sqrt(along**2 + across**2)).clip(0) ** self.dice.uniform(0.7, 1.4)
        sketch.add(window, self.per_mm * height * self.dice.uniform(0.75, 1.25) * begun * fall)

    def chip_joint(self, sketch: Sketch, land: Land, end_x: float, height: float) -> None:
        """The joint of a terminal whose end face stands at `end_x`, with the land to its right."""
        self.film(sketch, land, self.dice.uniform(0.35, 0.6))
        tip_x = max(land.x + land.w / 2 * self.spread, end_x + 0.05)
        climb = min(height, self.print_mm * 1.7 * land.w / (tip_x - end_x))
        self.fillet(sketch, end_x, tip_x, land.y, land.h * 1.08 * self.spread, climb)
        if self.beading:  # it also swells around the terminal's sides
            swelling = (land.w * self.spread, land.h * self.spread)
            sketch.dome(self.amount(self.beading), (land.x + end_x) / 2, land.y, *swelling, 0.7)

    def barrel(self, sketch: Sketch, land: Land) -> None:
        """A filled through hole, with a cone on the solder side."""
        fill = self.per_mm * self.dice.uniform(0.5, 1.5)
        slack = min(land.w, land.h) - land.drill
        sketch.box(fill, land.x, land.y, land.w - slack, land.h - slack, 1)
        sketch.dome(self.per_mm * self.dice.uniform(0.15, 0.7), land.x, land.y, land.w, land.h)

    def ball(self, sketch: Sketch, x: float, y: float, diameter: float) -> None:
        diameter *= self.dice.uniform(0.97, 1.03)
        sketch.ball(self.per_mm * 0.75, x, y, diameter)
        if self.dice.chance((self.voiding or 0) * 0.4):
            dx, dy = self.dice.within(diameter / 5), self.dice.within(diameter / 5)
            sketch.ball(-self.per_mm, x + dx, y + dy, diameter * self.dice.uniform(0.12, 0.4))

    def _voids(self, sketch: Sketch, land: Land, amount: float) -> None:
        if self.voiding is None:
            return
        short = min(land.w, land.h)
        count = min(40, int((self.voiding + 0.15) * land.area * self.dice.uniform(0, 5)))
        if short < 0.5 or not count:
            return
        voids, largest = sketch.sheet(), 0.3 + 0.3 * self.voiding**2
        for _ in range(count):
            size = short * self.dice.log_uniform(0.05, largest)
            x = land.x + self.dice.within((land.w * self.spread - size) * 0.42)
            y = land.y + self.dice.within((land.h * self.spread - size) * 0.42)
            voids.box(1, x, y, size * self.dice.uniform(0.8, 1.2), size, 1)
        sketch.lay(-amount, voids)
