"""Stamped and folded metal, as in connector shells, sockets and covers."""

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.sketch import Sheet, Sketch


def punch(sheet: Sheet, length: float, width: float, dice: Dice, pairs: int) -> None:
    """Windows, holes and spring tongues, mirrored about the x axis."""
    for _ in range(pairs):
        x, y = dice.within(length * 0.33), width * dice.choice((0, 1, 1)) * dice.uniform(0.14, 0.36)
        w, h = length * dice.uniform(0.08, 0.4), width * dice.uniform(0.05, 0.2)
        kind, slot = (
            dice.choice(("window", "hole", "tongue", "tongue")),
            h * dice.uniform(0.15, 0.3),
        )
        root, rounding = dice.sign(), dice.uniform(0.1, 1)
        for side in sheet.mirror_pair():
            if kind == "window":
                side.box(-1, x, y, w, h, rounding * 0.5)
            elif kind == "hole":
                side.disc(-1, x, y, h * 0.7)
            else:
                side.box(-1, x, y, w * 1.4, h * 1.3, rounding)
                side.box(1, x + root * slot * 1.5, y, w * 1.4, h * 1.3 - 2.4 * slot, rounding)


def walls(
    sketch: Sketch, x: float, length: float, width: float, amount: float, wall: float
) -> None:
    """The two sides that are folded down along x, and so are seen on edge."""
    for side in sketch.mirror_pair():
        side.pillow(amount, x, (width - wall) / 2, length, wall, wall / 3)


def seam(sheet: Sheet, length: float, dice: Dice) -> None:
    """The dovetailed joint where a rolled shell closes."""
    steps, swing = dice.randint(3, 7), dice.uniform(0.2, 0.5)
    path = [
        (length * ((step + end) / steps - 0.5), swing * (-1) ** step)
        for step in range(steps)
        for end in (-0.1, 1.1)
    ]
    sheet.strokes(-1, [path], 0.07)
