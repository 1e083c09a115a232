"""Body sizes from package names."""

import re

from dataset_gen.taxonomy import package_name

Size = tuple[float, float]

# EIA inch codes: length and width in mm.
CHIPS_MM: dict[str, Size] = {
    "01005": (0.4, 0.2), "0201": (0.6, 0.3), "0402": (1.0, 0.5), "0603": (1.6, 0.8),
    "0805": (2.0, 1.25), "0806": (2.0, 1.6), "1008": (2.5, 2.0), "1206": (3.2, 1.6),
    "1210": (3.2, 2.5), "1806": (4.5, 1.6), "1808": (4.5, 2.0), "1812": (4.5, 3.2),
    "2010": (5.0, 2.5), "2220": (5.7, 5.0), "2512": (6.3, 3.2), "2920": (7.4, 5.1),
}  # fmt: skip
_CHIP = re.compile(rf"(?<![1-9])({'|'.join(CHIPS_MM)}|201|402|603|805)(?!\d)")
_METRIC_CODES = (
    "1005|1608|1612|2012|2013|2016|2520|3215|3216|3225|3528|4532|5032|5050|6032|6332|7050|7343"
)

# JEDEC, JEITA and EIA outlines: nominal body, longer side first, in mm.
_OUTLINES_MM: dict[str, Size] = {
    r"SOT.?223": (6.5, 3.5),
    r"SOT.?89(?!\d)": (4.5, 2.5),
    r"SOT.?3[2456]3|SC.?70|SC.?88": (2.0, 1.25),
    r"SOT.?(5[2356]3|666|416|490)|SC.?(75|89)": (1.6, 1.2),
    r"SOT.?723": (1.2, 0.8),
    r"SOT.?(23.?[568]|2[568]|457|753)(?!\d)|TSOT|SC.?74": (2.9, 1.6),
    r"SOT.?(23|143)": (2.9, 1.3),
    r"D2PAK|DDPAK|TO.?263": (10.2, 9.2),
    r"DPAK|TO.?252": (6.6, 6.1),
    r"SOD.?123": (2.7, 1.6),
    r"SOD.?323": (1.7, 1.25),
    r"SOD.?523": (1.2, 0.8),
    r"SOD.?(923|882)|DFN.?1006": (1.0, 0.6),
    r"SOD.?80|MINI.?MELF|LL.?34": (3.5, 1.5),
    r"(?<![A-Z])SMA(?![C-Z])|DO.?214.?AC": (4.3, 2.6),
    r"(?<![A-Z])SMB(?![C-Z])|DO.?214.?AA": (4.3, 3.6),
    r"(?<![A-Z])SMC(?![C-Z])|DO.?214.?AB": (6.9, 5.9),
    r"HC.?49": (11.4, 4.7),
}
_SOT_PINS = {
    r"SOT.?(143|343|543)": 4,
    r"SOT.?(25|353|553|753)(?!\d)": 5,
    r"SOT.?(26|363|457|563|666)(?!\d)": 6,
}
_PIN_COUNTS = (
    r"\d+P\d+X[\dX]+-(\d{1,4})",  # IPC-7351
    r"(?:SOT.?\d{2,3}|SC.?70)[-_](\d)(?!\d)",
    r"(?:SOIC|SOP|SO|QFP|QFN|DFN|SON|LGA|LCC|BGA|CSP)[-_ ]?(?:II-)?(\d{1,4})(?![\d.]|X\d)",
    r"(?<![\d.])(\d{1,4})[-_ ]?(?:PINS?|PADS?|P(?![A-Z\d]))",
    r"(?<![\d.])(\d{1,4})[-_ ]?[A-Z]{0,3}(?:SOIC|SOP|QF[PN]|DFN|SON|BGA)",
    r"-N(\d{1,3})(?!\d)",  # Texas Instruments
)
_NUMBER = r"(\d+(?:\.\d+)?)"


def body_size_mm(footprint: str, class_name: str) -> Size | None:
    """The size of the body, longer side first, if the name tells it."""
    size = _size(package_name(footprint), class_name)
    return (max(size), min(size)) if size and 0.1 < min(size) <= max(size) < 100 else None


def _size(name: str, class_name: str) -> Size | None:
    if found := re.search(rf"L{_NUMBER}-W{_NUMBER}", name):  # EasyEDA
        return float(found[1]), float(found[2])
    if found := re.search(rf"BD{_NUMBER}", name):
        return float(found[1]), float(found[1])
    if found := re.search(r"(\d\d)(\d\d)_?METRIC", name) or re.match(
        r"(?:RES|CAP|IND|DIO|LED|FUS)(?:C|MP?)(\d\d)(\d\d)X",
        name,  # IPC-7351
    ):
        return int(found[1]) / 10, int(found[2]) / 10
    if found := re.search(r"(?:QFN|SON|DFN)\d+P(\d+)X(\d+)X|BGA\w+_(\d+)X(\d+)X", name):
        length, width = (int(group) / 100 for group in found.groups() if group)
        return length, width
    if class_name in ("sot", "diode", "crystal"):
        for pattern, size in _OUTLINES_MM.items():
            if re.search(pattern, name):
                return size
    if class_name == "polar_capacitor" and (found := re.search(rf"ELEC\D*{_NUMBER}X", name)):
        return float(found[1]), float(found[1])  # the second number is the can's height
    if found := re.search(rf"(?<![\d.P]){_NUMBER}(?:MM)?[X*]{_NUMBER}(?:X[\d.]+)?MM", name):
        return float(found[1]), float(found[2])
    if class_name in ("sop", "qfp", "qfn", "bga", "connector", "switch"):
        found = re.search(rf"(?:QF[NP]|DFN|SON|BGA)\D?\d+[-_(]{_NUMBER}X{_NUMBER}", name)
        return (float(found[1]), float(found[2])) if found else None
    if found := _CHIP.search(name):
        return CHIPS_MM[found[1].zfill(4)]
    if found := re.search(rf"(?<!\d)({_METRIC_CODES})(?!\d)", name):
        return int(found[1][:2]) / 10, int(found[1][2:]) / 10
    return None


def pin_count(name: str) -> int:
    """The number of pins in a package's name, or 0."""
    for pattern, count in _SOT_PINS.items():
        if re.search(pattern, name):
            return count
    found = next(filter(None, (re.search(pattern, name) for pattern in _PIN_COUNTS)), None)
    return int(found[1]) if found else 0


def pitch_mm(name: str) -> float | None:
    if found := re.search(r"(?:[-_]P|PITCH)_?(\d\.\d+)", name):
        return float(found[1]) or None
    found = re.search(r"(?:[A-Z]{3}|\d[CN])(\d{2,3})P\d+X", name)  # IPC-7351
    return int(found[1]) / 100 or None if found else None
