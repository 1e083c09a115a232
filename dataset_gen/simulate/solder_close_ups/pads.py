"""The kinds of pad that get photographed for their voids."""

from itertools import product

import cv2
import numpy as np

from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.solder_close_ups.films import lay_film
from dataset_gen.simulate.solder_close_ups.specimen import Specimen, ripples
from dataset_gen.simulate.solder_close_ups.surroundings import (
    add_board,
    add_bumps,
    add_die,
    add_vias,
)

Land = tuple[float, float, float, float]  # x, y, width, height


def leadless_pad(dice: Dice) -> Specimen:
    """The thermal pad of a QFN or a DFN, in its ring of terminals."""
    specimen = _specimen(dice, 1.6)
    fill = dice.triangular(0.3, 0.95, 0.75)
    w, h = specimen.width * fill, specimen.height * fill * dice.uniform(0.92, 1.05)
    wetted, paddle = specimen.metal.sheet(), specimen.metal.sheet()
    wetted.box(1, 0, 0, w, h, dice.log_uniform(0.01, 0.2))
    if dice.chance(0.4):  # marks pin 1
        cut = dice.uniform(0.3, 1)
        corner = [(-w / 2 - 0.1, cut - h / 2), (cut - w / 2, -h / 2 - 0.1), (-w, -h)]
        wetted.polygons(-1, [corner])
    lay_film(specimen, wetted, dice)
    lip, frame = dice.choice((0, dice.uniform(0.1, 0.6))), dice.log_uniform(0.04, 0.25)
    paddle.box(1, dice.within(0.08), dice.within(0.08), w + 2 * lip, h + 2 * lip, 0.06)
    if dice.chance(0.7):
        diagonals = [[(-w, -h), (w, h)], [(-w, h), (w, -h)]]
        paddle.strokes(1, np.array(diagonals) * dice.uniform(0.6, 0.8), dice.uniform(0.12, 0.4))
    etched = dice.uniform(0, 0.65)  # the lip is thinner, to lock the paddle into the mould
    specimen.metal.lay(frame * (1 - etched), paddle)
    specimen.metal.lay(frame * etched, wetted)
    gap, length = lip + dice.uniform(0.2, 0.9), dice.uniform(0.6, 1.5)
    specimen.metal.box(dice.uniform(0, 0.03), 0, 0, w + 2 * (gap + length), h + 2 * (gap + length))
    _add_terminals(specimen, (w, h), gap, length, frame, dice)
    share = dice.uniform(0.3, 0.8)
    add_die(specimen, w * share, h * share, (1 + 2 * (gap + 0.2) / w) / share, dice)
    if dice.chance(0.3):
        count = dice.randint(2, 6)
        spots = np.linspace(-0.5, 0.5, 2 * count + 1)[1::2].tolist()
        places = [(u * w, v * h) for u, v in product(spots, spots)]
        add_vias(specimen, places, w / count * dice.uniform(0.12, 0.3), dice)
    add_board(specimen, dice, busy=dice.choice((0.6, 2)))
    return specimen


def power_tab(dice: Dice) -> Specimen:
    """The tab of a DPAK or its like: thick copper, a die, a clip or thick wires, perhaps a slot."""
    specimen = _specimen(dice, 1.5)
    w, h = specimen.width * dice.uniform(0.55, 0.92), specimen.height * dice.uniform(0.55, 0.92)
    metal, wetted, slot = specimen.metal, specimen.metal.sheet(), specimen.metal.sheet()
    wetted.box(1, 0, 0, w, h, dice.uniform(0, 0.15))
    if dice.chance(0.6):
        ears = h * dice.uniform(0.12, 0.3)
        wetted.box(1, 0, (h - ears) / 2, w * dice.uniform(1.05, 1.25), ears, dice.random() / 2)
    amount, tab = lay_film(specimen, wetted, dice), dice.log_uniform(0.15, 0.7)
    if dice.chance(0.3):
        slot.box(1, 0, h * dice.uniform(0.2, 0.33), w * dice.uniform(0.15, 0.4), h * 0.14, 1)
        dry = slot.sheet()  # solder draws back from its edge
        dry.values = cv2.dilate(
            slot.values, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (dice.randint(1, 30),) * 2)
        )
        specimen.solder.values *= 1 - dry.values
        specimen.voids.lay(1, dry)
    metal.values += tab * (wetted.values - slot.values)
    if dice.chance(0.5):
        metal.box(tab * dice.uniform(0.1, 0.6), 0, -h * 0.12, w * 1.06, h * 0.86, 0.1)
    for _ in range(dice.randint(0, 3)):
        size = (w * dice.log_uniform(0.08, 0.7), h * dice.uniform(0.3, 0.8))
        clip = amount * dice.log_uniform(0.3, 2.5)
        metal.pillow(
            clip, dice.within(w / 5), -h * dice.uniform(0, 0.3), *size, dice.uniform(0, 0.4)
        )
    for x in np.linspace(-w / 3, w / 3, dice.randint(2, 4)).tolist():
        y = -h / 2 - dice.uniform(1.9, 2.2)
        metal.box(tab, x, y, w * dice.uniform(0.1, 0.2), 3, 0.3)
    add_die(specimen, w * dice.uniform(0.3, 0.7), h * dice.uniform(0.3, 0.6), 1.6, dice)
    add_board(specimen, dice)
    return specimen


def split_pads(dice: Dice) -> Specimen:
    """An LED or a module on one to four pads, seen through its patterned substrate and dies."""
    specimen = _specimen(dice, 2.6)
    metal, wetted = specimen.metal, specimen.metal.sheet()
    lands, rounding = _lands(specimen, dice), dice.log_uniform(0.03, 0.35)
    for x, y, w, h in lands:
        wetted.box(1, x, y, w, h, rounding)
        if dice.chance(0.15):
            wetted.disc(-1, x + dice.sign() * w / 2, y, min(w, h) * dice.uniform(0.15, 0.3))
    amount = lay_film(specimen, wetted, dice)
    metal.lay(amount * dice.uniform(0, 0.8), wetted)
    x, y, w, h = lands[0]
    if dice.chance(0.25):  # solder piles up against the package's side
        metal.pillow(amount * dice.uniform(0.5, 2), x + dice.sign() * w * 0.48, y, 0.3, h, 0.15, 1)
    if len(lands) > 1 and dice.chance(0.35):  # a strap or a die's own solder spans the gap
        strap, length = metal.sheet(), dice.uniform(0.6, 2)
        next_x, _, next_w, _ = lands[-1] if len(lands) == 4 else lands[1]
        gap = next_x - next_w / 2 - x - w / 2
        strap.box(1, x + (w + gap) / 2, y, gap + 0.2, length + gap)
        for end in (y - (length + gap) / 2, y + (length + gap) / 2):
            strap.disc(-dice.chance(0.7), x + (w + gap) / 2, end, gap)
        metal.lay(amount * dice.uniform(1, 3), strap)
    _add_plane(specimen, lands, dice)
    _add_module(specimen, lands, amount, dice)
    add_board(specimen, dice, busy=0.4)
    return specimen


def die_attach(dice: Dice) -> Specimen:
    """One plain film that nearly fills the view, or overfills it."""
    specimen = _specimen(dice, 2)
    wetted, fill = specimen.metal.sheet(), dice.choice((dice.uniform(0.7, 1), 1.5))
    size = (specimen.width * fill, specimen.height * fill * dice.uniform(0.88, 1.05))
    wetted.box(1, 0, 0, *size, dice.uniform(0, 0.08))
    amount = lay_film(specimen, wetted, dice, voided=True)
    specimen.metal.lay(amount * dice.uniform(0, 0.5), wetted)
    if dice.chance(0.4):
        add_die(specimen, dice.uniform(4, 9), dice.uniform(4, 9), 1.5, dice)
    add_board(specimen, dice, busy=dice.choice((0.2, 3)))
    return specimen


def bare_lands(dice: Dice) -> Specimen:
    """Paste that reflowed with nothing on it: a dome that fades out towards the land's edge."""
    specimen = _specimen(dice, 2.2)
    lands, peak, domes = _lands(specimen, dice), dice.log_uniform(0.15, 0.6), specimen.layer()
    power, tinning = dice.uniform(0.9, 2.2), dice.log_uniform(0.005, 0.06)
    for x, y, w, h in lands:
        specimen.subject.box(1, x, y, w, h, dice.uniform(0.02, 0.15))
        spread_w, spread_h = (side * min(1.04, dice.uniform(0.72, 1.2)) for side in (w, h))
        centre = (x + dice.within((w - spread_w) / 2), y + dice.within((h - spread_h) / 2))
        domes.dome(dice.uniform(0.85, 1), *centre, spread_w, spread_h, dice.uniform(0, 0.4))
    grain = 1 + ripples(domes.values.shape, 110, dice) * dice.uniform(0, 0.05)
    specimen.solder.values += peak * (domes.values**power * grain + tinning)
    specimen.solder.values *= specimen.subject.values
    bubbles = specimen.layer()
    for x, y, w, h in lands:
        for _ in range(int(dice.log_uniform(1, 20))):
            size = dice.log_uniform(0.12, 0.7)
            place = (x + dice.within(w * 0.28), y + dice.within(h * 0.28))
            bubbles.pillow(min(0.9, 0.3 + size), *place, size, size, size / 3, 1)
    specimen.solder.values *= 1 - bubbles.values.clip(0, 0.9)
    specimen.voids.add(np.s_[:, :], bubbles.values > 0.1)
    _add_plane(specimen, lands, dice)
    add_board(specimen, dice, busy=0.2)
    return specimen


def _specimen(dice: Dice, most_aspect: float) -> Specimen:
    return Specimen(dice.log_uniform(1 / most_aspect, most_aspect) if dice.chance(0.6) else 1)


def _lands(specimen: Specimen, dice: Dice) -> list[Land]:
    columns, rows = dice.weighted({(1, 1): 3, (2, 1): 4, (3, 1): 0.7, (2, 2): 1.3})
    fill = dice.choice((1, 1, dice.uniform(0.5, 0.85)))
    w, h = (
        side * fill * dice.triangular(0.6, 1, 0.9) for side in (specimen.width, specimen.height)
    )
    gap = min(w, h) * dice.log_uniform(0.05, 0.3) / max(1, columns - 1)
    x, y = dice.within(0.3), dice.within(0.3)
    shares = np.array([dice.choice((1, 1, dice.uniform(0.45, 1))) for _ in range(columns)])
    widths, height = shares / shares.sum() * (w - gap * (columns - 1)), (h + gap) / rows - gap
    centres = x - w / 2 + np.cumsum(widths + gap) - gap - widths / 2
    return [
        (centre, y + (row - (rows - 1) / 2) * (height + gap), width, height)
        for centre, width in zip(centres.tolist(), widths.tolist())
        for row in range(rows)
    ]


def _add_module(specimen: Specimen, lands: list[Land], amount: float, dice: Dice) -> None:
    """A substrate's plating, its dies and their bumps, in shades like those of the solder."""
    metal, plating = specimen.metal, specimen.metal.sheet()
    extent = (2 * (np.abs(lands)[:, :2] + np.abs(lands)[:, 2:] / 2).max(axis=0)).tolist()
    reach = min(extent) / 4
    for _ in range(dice.randint(1, 2)):
        w, h = (side * dice.uniform(0.4, 1.2) for side in extent)
        plating.box(1, dice.within(reach), dice.within(reach), w, h, dice.uniform(0, 0.1))
    for _ in range(dice.randint(0, 5)):
        width, length = dice.sample([dice.uniform(0.15, 0.7), dice.log_uniform(0.8, 14)], 2)
        plating.box(-1, dice.within(2 * reach), dice.within(2 * reach), width, length, 0.1)
    metal.lay(amount * dice.log_uniform(0.1, 0.9), plating)
    for _ in range(dice.randint(0, 2)):
        size = [side * dice.uniform(0.3, 0.85) for side in extent]
        die = amount * dice.log_uniform(0.15, 0.9)
        metal.box(die, dice.within(reach), dice.within(reach), *size)
    if dice.chance(0.45):  # the lands reach out from under the package
        size = [side * dice.uniform(0.75, 1.1) for side in extent]
        body = amount * dice.log_uniform(0.3, 1.3)
        metal.box(body, dice.within(reach / 1.5), dice.within(reach / 1.5), *size)
    if dice.chance(0.55):
        add_bumps(specimen, amount * dice.log_uniform(0.25, 2), extent, dice)
    for x, y, w, h in dice.choices(lands, k=dice.randint(0, 3)):
        place = (x + dice.within(w / 3), y + dice.within(h / 3))
        metal.disc(amount * dice.uniform(1, 3), *place, dice.log_uniform(0.25, 1.4))


def _add_plane(specimen: Specimen, lands: list[Land], dice: Dice) -> None:
    """Lands are often openings in the mask over wide copper, with clearances between them."""
    plane = specimen.metal.sheet()
    plane.values += dice.chance(0.75)
    x, y, w, h = lands[0]
    clearance = dice.uniform(0.3, 1)
    plane.box(-1, x + (w + clearance) / 2, 0, clearance, 30)
    for side in (-1, 1):
        size = (dice.uniform(1, 5), dice.uniform(1, 4))
        place = (x + w / 2 + dice.within(0.5), y + side * (h + size[1] - 0.8) / 2)
        plane.box(-dice.chance(0.6), *place, *size, 0.4)
    plane.values = np.maximum(plane.values, specimen.subject.values)
    specimen.metal.lay(dice.log_uniform(0.012, 0.07), plane)


def _add_terminals(
    specimen: Specimen,
    pad: tuple[float, float],
    gap: float,
    length: float,
    frame: float,
    dice: Dice,
) -> None:
    pitch, amount = dice.log_uniform(0.45, 1.4), dice.log_uniform(0.06, 0.35)
    width, toe, rounding = pitch * dice.uniform(0.4, 0.62), dice.uniform(0.5, 2), dice.random()
    for quarter in range(0, 4, dice.choice((1, 1, 1, 2))):
        layers = (specimen.metal, specimen.solder, specimen.terminals, specimen.voids)
        metal, solder, terminals, voids = (layer.turned(quarter) for layer in layers)
        across, along = pad[::-1] if quarter % 2 else pad
        x, count = across / 2 + gap + length / 2, max(2, int(along / pitch))
        for y in ((np.arange(count) - (count - 1) / 2) * pitch).tolist():
            metal.box(frame / 2, x - 0.15, y, length + 0.2, width * 1.15, rounding)
            metal.box(0.02 * dice.chance(0.7), x + 2, y, 4, width / 2)
            solder.box(amount, x, y, length, width, rounding)
            solder.dome(amount * toe, x + length / 3, y, length * 0.6, width)
            terminals.box(1, x, y, length, width, rounding)
            if dice.chance(0.25):
                bubble = (x + dice.within(length / 4), y, width * dice.uniform(0.25, 0.6))
                solder.disc(-amount * 0.9, *bubble)
                voids.disc(1, *bubble)
