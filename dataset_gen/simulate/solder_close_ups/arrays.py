"""Ball arrays, from one ball to a whole package, with their defects."""

import math
from itertools import product

import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.sketch import Sketch
from dataset_gen.simulate.solder_close_ups.specimen import VIEW, Specimen
from dataset_gen.simulate.solder_close_ups.surroundings import add_board, add_die, add_vias

_LEAST_VOID = 0.09  # smaller ones vanish in the picture


def ball_array(dice: Dice) -> Specimen:
    specimen = Specimen(stretches=False)
    across = dice.weighted(
        {dice.log_uniform(1.2, 4): 2.8, dice.uniform(4, 9): 4, dice.uniform(9, 22): 2.5}
    )
    pitch = VIEW / across
    size, thickness = pitch * dice.uniform(0.42, 0.74), dice.log_uniform(0.15, 1.0)
    places = _places(pitch, dice)
    balls, bubbles, voiding = (
        specimen.layer(),
        specimen.layer(),
        dice.choice((0.05, 0.3, 0.6, 0.95)),
    )
    edge, lean = dice.uniform(0.25, 0.5), dice.choice((1, 1, 1, 1, dice.uniform(1, 1.3)))
    faulty, squashed = dice.choice((0, 0, 0.04, 0.12)), dice.uniform(0.75, 1.1)
    spatter = dice.choice((0, 0.04, 0.2))
    for x, y in places:
        w = h = size * dice.uniform(0.96, 1.04)
        if dice.chance(voiding):
            w = h = w * _add_bubbles(specimen, bubbles, (x, y), size, dice)
        if dice.chance(faulty):
            w, h = w * dice.uniform(0.6, 1.3), h * dice.uniform(0.6, 1.3)
        balls.pillow(1, x, y, w * lean, h, min(w, h) * edge, 1)
        if dice.chance(faulty / 2):
            _add_bridge(balls, (x, y), pitch, size, dice)
        if dice.chance(spatter):
            stray, spot = size * dice.uniform(0.2, 0.5), pitch * dice.uniform(0.3, 0.7)
            balls.ball(dice.uniform(0.5, 1.1) / size, x + pitch / 2, y + spot, stray)
    depth = balls.values.clip(0, 1)
    specimen.subject.add(np.s_[:, :], depth > 0.05)
    specimen.solder.values += thickness * np.maximum(
        depth - bubbles.values * squashed, depth * 0.08
    )
    specimen.softness = size * 0.1
    _add_package(specimen, places, pitch, size, dice)
    add_board(specimen, dice, grain=min(2.0, pitch / 1.2), busy=dice.choice((0, 0, 1, 1.5)))
    return specimen


def _places(pitch: float, dice: Dice) -> list[tuple[float, float]]:
    reach = VIEW * dice.choice((0.6, 0.6, dice.uniform(0.3, 0.5)))
    pitches = (pitch, pitch * dice.choice((1, 1, 1, dice.uniform(0.9, 1.3))))
    counts = [max(1, int(2 * reach / step) + dice.randint(0, 2)) for step in pitches]
    hollow, stagger = dice.choice((0, 0, 0, reach * 0.45)), dice.choice((0, 0, 0, 0, 0, 0.5))
    absent, places = dice.choice((0, 0, 0.03, 0.1)), list[tuple[float, float]]()
    for i, j in product(*map(range, counts)):
        x = (i - (counts[0] - 1) / 2 + stagger * (j % 2)) * pitches[0]
        y = (j - (counts[1] - 1) / 2) * pitches[1]
        if not places or (max(abs(x), abs(y)) >= hollow and not dice.chance(absent)):
            places.append((x + dice.within(pitch / 50), y + dice.within(pitch / 50)))
    return places


def _add_bubbles(
    specimen: Specimen, bubbles: Sketch, centre: tuple[float, float], size: float, dice: Dice
) -> float:
    """Gives how much they swell the ball."""
    shares = [dice.uniform(0.14, 0.66)] + [
        dice.uniform(0.08, 0.22) for _ in range(dice.choice((0, 0, 1, 4)))
    ]
    swelling = (1 + 1.5 * sum(share**3 for share in shares)) ** (1 / 3)
    for share in shares:
        if (diameter := share * size) > _LEAST_VOID:
            offset = (size * swelling * 0.95 - diameter) / 2 * math.sqrt(dice.random())
            angle = dice.uniform(0, 2 * math.pi)
            x, y = centre[0] + offset * math.cos(angle), centre[1] + offset * math.sin(angle)
            bubbles.pillow(min(0.8, share * 1.15), x, y, diameter, diameter, diameter * 0.4, 1)
            specimen.voids.disc(1, x, y, diameter * 0.95)
    return swelling


def _add_bridge(
    balls: Sketch, start: tuple[float, float], pitch: float, size: float, dice: Dice
) -> None:
    neck, (x, y) = size * dice.uniform(0.25, 1), start
    if dice.chance(0.5):
        balls.pillow(neck / size, x + pitch / 2, y, pitch + neck, neck, neck / 2, 1)
    else:
        balls.pillow(neck / size, x, y + pitch / 2, neck, pitch + neck, neck / 2, 1)


def _add_package(
    specimen: Specimen, places: list[tuple[float, float]], pitch: float, size: float, dice: Dice
) -> None:
    """Lands with their tracks to vias, the substrate, a die, and the seams of a stitched scan."""
    metal = specimen.metal
    if dice.chance(0.45):
        routed = [place for place in places[:160] if dice.chance(0.6)]
        dx, dy = dice.choice(((0.5, 0.5), (0.5, 0.5), (0, 0.5), (0.3, 0.4)))
        vias = [(x + pitch * dx, y + pitch * dy) for x, y in routed]
        metal.strokes(dice.uniform(0.01, 0.04), list(zip(routed, vias)), size * 0.3)
        add_vias(specimen, vias, size * dice.uniform(0.3, 0.6), dice)
    extent = np.ptp(places, axis=0) + pitch * dice.uniform(1, 3)
    metal.box(dice.uniform(0, 0.06), 0, 0, *extent)
    if dice.chance(0.5):
        w, h = extent * dice.uniform(0.35, 0.8)
        add_die(specimen, w, h, 1.3, dice)
        metal.box(dice.uniform(0, 0.12), dice.within(1), dice.within(1), *extent * 0.6)
    for _ in range(dice.choice((0, 0, 12))):
        metal.box(dice.within(0.02), dice.within(5), dice.within(5), pitch * 1.6, pitch * 1.3)
