"""Scans and designs whose contents are known."""

import numpy as np

# Bright rectangles, which the archive tests' model takes for parts: grey level / 250 is the score.
RESISTOR, WEAK_RESISTOR, FAINT, BGA = (
    (40, 40, 100, 70),
    (140, 40, 200, 70),
    (40, 200, 100, 230),
    (240, 140, 340, 240),
)


def plate(weak_level=150):
    pixels = np.zeros((300, 400), np.uint8)
    for (x0, y0, x1, y1), level in zip(
        (RESISTOR, WEAK_RESISTOR, FAINT, BGA), (225, weak_level, 50, 245)
    ):
        pixels[y0:y1, x0:x1] = level
    return pixels


def centre(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def kicad_text(board, values):
    """The parts' pads and the outline as a KiCad board. A part's first pad has a net of its own."""
    lines = [
        "(kicad_pcb (version 20241229) (general (thickness 1.6))",
        '(layers (0 "F.Cu" signal) (2 "B.Cu" signal) (25 "Edge.Cuts" user))',
        '(gr_rect (start {} {}) (end {} {}) (layer "Edge.Cuts"))'.format(*board.box_xyxy_mm),
    ]
    for number, part in enumerate(board.components, 2):
        side, value = "F" if part.side == "top" else "B", values.get(part.ref, part.value)
        lines.append(
            f'(footprint "{part.footprint}" (layer "{side}.Cu") (at {part.x_mm} {part.y_mm})'
            f' (property "Reference" "{part.ref}") (property "Value" "{value}")'
        )
        for index, pad in enumerate(part.pads, 1):
            net = f'(net {number} "/io/SIG_{part.ref}")' if index == 1 else '(net 1 "GND")'
            drill = f"(drill {pad.hole.diameter_mm})" if pad.hole else ""
            lines.append(
                f'(pad "{index}" {"thru_hole" if pad.hole else "smd"}'
                f" {'oval' if pad.shape == 'oval' else 'rect'}"
                f" (at {pad.x_mm - part.x_mm} {pad.y_mm - part.y_mm} {pad.rotation_deg})"
                f" (size {pad.width_mm} {pad.height_mm}) {drill}"
                f' (layers "{"*" if pad.hole else side}.Cu" "{side}.Paste") {net})'
            )
        lines.append(")")
    return "\n".join([*lines, ")"])
