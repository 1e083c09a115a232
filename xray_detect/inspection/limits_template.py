"""A commented file of limits to start from."""

from dataclasses import asdict

from xray_detect.inspection.limits import BASES, FORMAT_VERSION, USUAL_GOOD_CLASSES, Limits

MEANINGS = {
    "missing": "a part that is not there fails",
    "unexpected": "so does one where none belongs",
    "wrong_package": "and one of another size or kind",
    "offset_mm": "from where the design, or the golden image, has the part",
    "rotation_deg": "against the same",
    "side_overhang_percent": "of the terminal's width, or the pad's if that is less",
    "end_overhang_percent": "of the pad's length",
    "solder_factor": "times more, or less, solder than like joints have",
    "abnormality": "1 less a joint's normality",
    "void_percent": "all voids of a ball or a thermal pad, of its area",
    "largest_void_percent": "its largest void",
    "terminal_void_percent": "all voids of any other joint",
    "ball_size_percent": "a ball's diameter, off the median of its array",
    "ball_ovality_percent": "100 less a ball's least width in percent of its greatest",
    "solder_ball_mm": "the diameter of a stray ball",
}
_WORDS = {True: "true", False: "false", None: "off"}

_TEMPLATE = """\
# Limits for `xray-detect inspect --limits FILE`. They follow common workmanship practice, and claim
# compliance with no standard. A value above its limit fails, and `off` sets no limit.
version: {version}
base: {base}  # default or strict; what the file leaves out comes from there

all:
{all_parts}

# For a class, over `all`.
classes:
  # bga: {{void_percent: 15, largest_void_percent: 10}}
  # connector, switch: {{offset_mm: 1.0}}

# For a reference of the design, over its class. * and ? are wildcards, and the letter case is free.
# A plain reference outranks a pattern, and a later pattern an earlier one.
refs:
  # U1: {{void_percent: 10}}
  # "C1?": {{side_overhang_percent: 25}}
  # J*: skip

# For the classes of a painted model: the length and area of the largest blob, and the area of all.
blobs:
  # void: {{largest_mm: 0.5, largest_mm2: 0.2, total_mm2: 1.0}}
  # solder: good

# For your own classifier or detector of defects. Each class that is not good fails.
# good_classes: [{good}]  # these are taken unless you name your own
# defect_classes: [crack]  # needed only for a model that has no good class
min_confidence: {confidence}  # a model that is less sure leaves the image to review
"""


def limits_template(base: str = "default") -> str:
    lines = []
    for key, value in asdict(BASES[base]).items():
        setting = f"{key}: {f'{value:g}' if isinstance(value, float) else _WORDS[value]}"
        lines.append(f"  # {setting:27} # {MEANINGS[key]}")
    return _TEMPLATE.format(
        version=FORMAT_VERSION,
        base=base,
        all_parts="\n".join(lines),
        good=", ".join(USUAL_GOOD_CLASSES),
        confidence=Limits.min_confidence,
    )
