"""Random connectors, switches and other mechanical packages. A connector's mouth faces -x."""

from dataset_gen.simulate.package import Land, Package
from dataset_gen.simulate.procedural.catalogue import Library, package


def _anchors(x: float, y: float, w: float, h: float, drill: float = 0.0) -> list[Land]:
    return [Land(x, side * y, w, h, drill, "oval" if drill else "rect") for side in (-1, 1)]


def _shell(lib: Library) -> Package:
    dice = lib.dice
    length, width, count, pitch = dice.weighted(
        {
            (5.5, 7.6, 5, 0.65): 4,  # micro USB
            (7.4, 8.9, 12, 0.5): 3,  # USB-C
            (9.0, 7.7, 5, 0.8): 1.5,  # mini USB
            (13.8, 13.1, 4, 2.3): 1,  # USB-A
            (11.0, 14.6, 19, 0.5): 2,  # HDMI
            (7.5, 11.2, 19, 0.4): 0.7,  # mini HDMI
            (17.0, 16.0, 8, 1.27): 0.7,  # RJ45
        }
    )
    length *= dice.uniform(0.9, 1.1)
    if pitch > 1:
        lands = lib.pins(count, pitch, length * 0.42, pitch * 0.45)
    else:
        w = dice.uniform(1.1, 2.2)
        lands = lib.row(count, pitch, length / 2 + dice.uniform(-1, 1), w, pitch * 0.6)
    drill, size = dice.choice((0, 0, 0.7, 1.1)) or float(pitch > 1), dice.uniform(1.4, 2.4)
    for x in (length * dice.uniform(0.2, 0.48), -length * dice.uniform(0, 0.3)):
        y = width / 2 + dice.uniform(-1.1, 0.8) * (0.6 if drill else 1)
        lands += _anchors(x, y, size * (1.4 if pitch > 1 else 1), size * 0.85, drill)
    return package("connector", "usb", length, width, lands)


def _card(lib: Library) -> Package:
    dice = lib.dice
    length, width = dice.uniform(11, 17), dice.uniform(12, 15.5)
    count, pitch = dice.choice(((8, 1.1), (8, 1.1), (9, 1.1), (6, 1.27)))
    x = length * dice.choice((0.5, dice.uniform(0.1, 0.4)))
    lands = lib.row(count, pitch, x, dice.uniform(1.2, 1.8), 0.75)
    for share in (dice.uniform(0.2, 0.42), -dice.uniform(0.15, 0.42)):
        lands += _anchors(length * share, width / 2 + 0.3, dice.uniform(1.6, 2.2), 1.4)
    return package("connector", "card", length, width, lands)


def _blades(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.choice(("flex", "mezzanine", "wire"))
    if kind == "wire":
        pitch, count = dice.choice((1.0, 1.25, 1.5, 2.0)), dice.randint(2, 7)
        length = 2.5 + pitch * dice.uniform(1.5, 2.3)
    else:
        pitch, count = dice.choice((0.4, 0.5, 0.5, 1.0)), dice.randint(5, 30)
        count, length = min(count, int(16 / pitch)), dice.uniform(2.6, 5.5)
    width, h = count * pitch + dice.uniform(1.8, 3.5), min(pitch * 0.58, 1)
    if kind == "mezzanine":
        lands = lib.rows(count, pitch, length / 2 - 0.6, length / 2 + 0.4 + lib.toe(), h)
    else:
        lands = lib.row(count, pitch, length / 2 + 0.1, 1.0 + pitch * 0.5 + lib.toe(), h)
        lands += _anchors(-length * 0.22, width / 2 - 0.3, 1.4 + pitch, dice.uniform(1.2, 1.7))
    return package("connector", kind, length, width, lands)


def header(lib: Library) -> Package:
    dice = lib.dice
    pitch = dice.weighted({2.54: 6, 2.0: 1.5, 1.27: 1.5})
    count, rows = dice.randint(2, 10), dice.randint(1, 2)
    kind = dice.weighted({"upright": 6, "shrouded": 1.5, "bent": 1.5, "surface": 1})
    length, width = rows * pitch, count * pitch
    if kind == "surface":
        lands = lib.rows(count, pitch, pitch * 0.35, pitch * 1.5, pitch * 0.45)
        return package("connector", "header", 2 * pitch, width, lands)
    x = 0.0
    if kind == "shrouded":
        length, width = length + 2.8, width + 2.4
    elif kind == "bent":
        length, width = length + 3 * pitch, max(width, length + 3.1 * pitch)
        x = 1.5 * pitch
    offsets = [x + (row - (rows - 1) / 2) * pitch for row in range(rows)]
    lands = [land for at in offsets for land in lib.pins(count, pitch, at, pitch * 0.4)]
    return package("connector", "header", length, width, lands)


def _jack(lib: Library) -> Package:
    dice = lib.dice
    length, width = dice.uniform(11, 18), dice.uniform(5, 9)
    drill, lands = dice.choice((0, 0, 1.2)), []
    for index, share in enumerate((-0.32, -0.25, 0.05, 0.3, 0.38)[: dice.randint(3, 5)]):
        y = (-1) ** index * (width / 2 + (-0.5 if drill else 0.8))
        lands.append(Land(length * (share + dice.within(0.08)), y, 2.2, 2.4, drill, "roundrect"))
    return package("connector", "jack", length, width, lands)


def _battery(lib: Library) -> Package:
    size = lib.dice.choice((7.5, 12.5, 12.5, 13, 17, 21))
    tab = 1.5 + size * 0.16
    lands = _anchors(0, size / 2 + tab / 2, tab * 1.1, tab)
    return package("connector", "battery", size * lib.dice.uniform(0.8, 0.98), size, lands)


def _coaxial(lib: Library) -> Package:
    if lib.dice.chance(0.7):
        lands = [*_anchors(0, 1.45, 2.2, 1.05), Land(1.5, 0, 1.05, 1)]
        return package("connector", "coax", 2.6, 2.6, lands)
    lands = [*lib.pins(2, 5.08, 2.54, 1.5), *lib.pins(2, 5.08, -2.54, 1.5), *lib.pins(1, 0, 0, 1.3)]
    return package("connector", "coax", 6.4, 6.4, lands)


def _terminal(lib: Library) -> Package:
    pitch, count = lib.dice.choice((3.5, 5.0)), lib.dice.randint(2, 4)
    return package(
        "connector", "terminal", pitch * 1.6, pitch * count, lib.pins(count, pitch, 0, 1.2)
    )


def connector(lib: Library) -> Package:
    makers = {_shell: 6.5, _card: 1.8, _blades: 4, header: 3.5, _jack: 1.3, _battery: 1}
    return lib.dice.weighted(makers | {_coaxial: 0.9, _terminal: 0.5})(lib)


def switch(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.weighted({"tactile": 7, "dip": 1.5, "slide": 1.3})
    if kind == "dip":
        pitch, count = dice.choice((2.54, 2.54, 1.27)), dice.choice((2, 3, 4, 4, 6, 8))
        length = dice.uniform(5.5, 7.2) if pitch > 2 else dice.uniform(4, 5.5)
        lands = lib.rows(count, pitch, length / 2, length / 2 + 1.5 + lib.toe(1.5), pitch * 0.45)
        return package("switch", kind, length, count * pitch + 1.2, lands)
    if kind == "slide":
        length, width = dice.uniform(2.6, 4.2), dice.uniform(6.7, 11)
        if dice.chance(0.4):
            return package("switch", kind, length, width, lib.pins(3, width / 4, 0, 0.9))
        lands = lib.row(3, width / 4, length / 2 + 0.4, 1.5, 0.8)
        for x in (-length * 0.4, length * 0.4):
            lands += _anchors(x, width / 2 + 0.3, 0.8, 1)
        return package("switch", kind, length, width, lands)
    length, width, count = dice.weighted(
        {(6, 6, 2): 5, (5.1, 5.1, 2): 1.5, (4.5, 4.5, 2): 1, (4.2, 3.2, 2): 2, (3, 2.6, 2): 1}
        | {(6, 3.6, 1): 1, (3.9, 2.9, 1): 1, (12, 12, 2): 0.3}
    )
    pitch = min(width * dice.uniform(0.62, 0.76), 5)
    if length >= 6 and count == 2 and dice.chance(0.2):
        lands = [land for x in (-1, 1) for land in lib.pins(2, pitch, x * (length / 2 + 0.25), 1)]
    else:
        outer = length / 2 + length * dice.uniform(0.06, 0.32) + lib.toe()
        h = min(width * (0.22 if count == 2 else 0.45), 1.6)
        lands = lib.rows(count, pitch, length / 2 - dice.uniform(-0.2, 0.4), outer, h)
    return package("switch", kind, length, width, lands)


def other(lib: Library) -> Package:
    dice = lib.dice
    kind = dice.choice(("buzzer", "trimmer", "relay"))
    if kind == "relay":
        lands = lib.pins(4, 2.54, 2.54, 0.8) + lib.pins(4, 2.54, -2.54, 0.8)
        return package("other", kind, 7.2, dice.uniform(11, 15), lands)
    size = dice.uniform(5, 12) if kind == "buzzer" else dice.uniform(3, 5)
    lands = lib.rows(2, size * 0.6, size * 0.3, size / 2 + lib.toe(), size * 0.25)
    return package("other", kind, size, size, lands[: 3 if kind == "trimmer" else 4])
