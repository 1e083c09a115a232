"""The classes of parts, and the rules from a footprint to its class.

A class is what the X-ray shows: a diode in a SOT-23 is `sot`. Libraries name things as they like,
so the rules weigh the package name, the reference prefix, the value and last the pads' pattern.
"""

import re
from collections.abc import Sequence

from dataset_gen.board import Pad
from dataset_gen.designs.pad_patterns import PadPattern

CLASS_NAMES = (
    "resistor",
    "capacitor",
    "polar_capacitor",
    "inductor",
    "diode",
    "led",
    "sot",
    "sop",
    "qfp",
    "qfn",
    "bga",
    "crystal",
    "connector",
    "switch",
    "other",
)


def _words(pattern: str) -> re.Pattern[str]:
    """`<` and `>` stand for the edges of a run of letters; digits and `_` separate words too."""
    return re.compile(pattern.replace("<", "(?<![A-Z])").replace(">", "(?![A-Z])"))


_PREFIXES = {
    prefix: class_name
    for class_name, prefixes in {
        "resistor": "R RN RA RP RR RV RT RS RSH RSNS TH NTC",
        "capacitor": "C CC CAP CB CD CF",
        "polar_capacitor": "CP CE CT EC TC",
        "inductor": "L FB FER BEAD LF IND",
        "diode": "D CR DZ ZD Z TVS VD ESD",
        "led": "LED LD DL DS HL",
        "crystal": "Y XTAL XT OSC XO ZQ",
        "connector": "J P CN CON CONN JP XP XS USB HDR SV SK SD SIM BT BAT BATT CAGE JACK AUDIO",
        "switch": "SW S PB BTN BUTTON KEY SB",
        "other": "F FU FUSE PTC K RL RLY BZ LS SP SPK MIC ANT AE MOD LCD OLED DISP SH",
    }.items()
    for prefix in prefixes.split()
}
_BARE_PREFIXES = {"TP", "TST", "FID", "FD", "FUD", "FM", "MH", "MTG", "NT", "SJ", "LOGO", "HOLE"}

_BARE_COPPER = _words(
    r"FIDUCIAL|<FID>|TEST.?(POINT|PAD)|^TP>|MOUNT\w*.?HOLE|TOOLING|<HOLE>$|<LOGO>|NET.?TIE"
    r"|STITCH|<VIA>$|SOLDER.?(JUMP|BRIDGE|PAD|WIRE)|JUMPER(?!.*(HEADER|HDR))|^SJ(?!.?\d{3})>|WIRE.?PAD"
    r"|TAG.?CONNECT|<TC20[357]0|EDGE.?(PCB|CONN)|(PCB|CARD).?EDGE|CAP.?TOUCH|MOUSE.?BITE"
    r"|STAND.?OFF|(PCB|TRACE).?ANT|POGO.?PAD|M\.2.?CARD|USB.?PCB|PCB.?USB"
)
_PACKAGES = {
    "bga": _words(r"BGA|(WL|<U|<W|<)CSP|WLP>|<WLB|<[CU]M\d{2,3}$"),
    "qfn": _words(r"QFN|DFN|SON>|LGA|LFCSP|<MLF|<MLP|<LLP|<LCC|POWER.?PAK|LFPAK|<SOT.?88[36]"),
    "qfp": _words(r"QFP|<PLCC.?\d\d"),
    "sot": _words(
        r"SOT.?(2[3568]|89|143|223|3[2456]3|416|457|490|5[234568]3|666|723|753|9[2356]3)(?!\d{2})"
        r"|SOT\d+P\d|TSOT|<SC.?(59|7[045]|8[289])(?!\d)|D[2D]?PAK|<TO.?(92|126|22\d|2[4-7]\d)"
    ),
    "sop": _words(r"SOIC|SOP>|SOP\d|<SO[-_ ]?\d|<SOJ|<SOL?W>"),
}
_KINDS = {
    "led": _words(r"<LEDC?>(?!.?DISP)|CHIP.?LED|RGB.?LED|WS281|SK68|APA102|NEOPIXEL"),
    "crystal": _words(r"CRYSTAL|XTAL|OSCIL|<OSC|RESONATOR|[TV]CXO|<HC.?49"),
    "switch": _words(
        r"<SW>|SWITCH|BUTTON|<BTN|TACT(?!S?_?\d*P)(ILE)?>|<[SD]P[SD]T>|<PTS.?\d|<EVQ|<KMR.?\d|ENCODER"
    ),
    "connector": _words(
        r"CONN|HEADER|<HDR|SOCKET|RECEPTACLE|USB|TYPE.?C>|JACK|<JST|MOLEX|SAMTEC|HIROSE|TERMINAL"
        r"|<F[FP]C|HDMI|<RJ.?\d\d|(MICRO|<U).?SD|SD.?CARD|<U\.?FL|<IDC|D.?SUB|HOLDER|COIN.?CELL"
        r"|PINHD|PMOD|PICOBLADE|HARWIN|HARTING|AMPHENOL|^\dX\d\d?(?![\d.]|MM)"
    ),
    "other": _words(
        r"FUSE|RELAY|BUZZER|SPEAKER|MICROPHONE|MODULE|WROOM|WROVER|XFMR|TRANSFORMER|SHIELD"
        r"|ANTENNA|<P?DI[PL].?\d|DISPLAY|<OLED|<LCD|7.?SEG|POTENTIOMETER|TRIMMER|HEATSINK"
    ),
    "inductor": _words(r"^L[_-]|^L\d{4}|<IND[CMP]?>|INDUCTOR|FERRITE|BEAD|CHOKE"),
    "diode": _words(r"^D_|<SOD|<SM[ABC]F?>|<DO.?\d|DIODE|<DIO[CM]|MELF"),
    "capacitor": _words(r"^CP?[_-]|^C\d{4}|<CAP"),
    "resistor": _words(r"^R[_-]|^R\d{4}|<RES(C|M|IST|>)"),
}
_POLAR = _words(
    r"^CP[_-]|TANT|<ELEC(?!TRIC)|ELKO|<POL(AR\w*|YMER)?>|<CAP(MP|AE|PR)|<CPOL|<EIA.?\d{4}|<TAJ"
    r"|CASE.?[A-E]>|PANASONIC.?[A-G]>|<BD\d|<(7343|6032|3528)|<SMC.?[A-E]>|ALUM|<E\d[,.]?\d?-\d"
    r"|NICHICON|^[A-E]/\d{4}"
)
_CHIP = re.compile(r"(?<!\d)(0201|0402|0603|0805|1206|1210|2010|2512)(?!\d)")
_QUANTITIES = {
    "resistor": re.compile(r"^[\d.]+ ?[RKM]\d*\b|OHM"),
    "capacitor": re.compile(r"^[\d.]+ ?[PNU\u039c]F"),
    "inductor": re.compile(r"^[\d.]+ ?[NUM\u039c]H(?!Z)"),
}
_COLOUR = _words(r"<(RED|GREEN|GRN|BLUE|YELLOW|YEL|WHITE|ORANGE|AMBER|RGB)>")
_UNFITTED = re.compile(
    r"(?<![A-Z0-9])(DN[PFIMS]|NO.?(POP|STUFF|LOAD|FIT)|DO.?NOT.?(PLACE|POPULATE|FIT|INSTALL|MOUNT)"
    r"|NOT.?(FITTED|MOUNTED|POPULATED|PLACED|INSTALLED))(?![A-Z0-9])"
)
_LONGEST_TEXT = 300  # that the rules read: some take quadratic time
_LARGEST_CERAMIC_MM = 7.5  # across the pads of a 2220 chip


def package_name(footprint: str) -> str:
    """A footprint's name in capitals, without its library."""
    return footprint.rpartition(":")[2][:_LONGEST_TEXT].upper().strip()


def is_marked_unfitted(value: str, footprint: str = "") -> bool:
    value = value.upper().strip()
    marked = _UNFITTED.search(value) or _UNFITTED.search(package_name(footprint))
    return bool(marked) or value in ("NC", "N/C", "NF", "NP", "NM") or value.endswith("/NC")


def classify(
    ref: str, footprint: str, value: str = "", pads: Sequence[Pad] = (), description: str = ""
) -> str | None:
    """The class of a part, or None for what is no component. Without pads, names decide."""
    name, value = package_name(footprint), f"{value} {description}"[:_LONGEST_TEXT].upper()
    prefix = re.split(r"[^A-Z]", ref.upper().strip())[0]
    pattern = PadPattern(pads)
    by_prefix = _PREFIXES.get(prefix)
    if _is_bare_copper(prefix, name, pattern):
        return None
    by_package = _first_match(_PACKAGES, name)
    by_kind = _first_match(_KINDS, name)
    if prefix in ("H", "REF") and not by_package and not by_kind:
        return None  # patterns of holes, and footprints that nobody numbered
    if (
        prefix == "X"
        and not by_package
        and pattern.is_surface_mount
        and pattern.pin_count in (2, 4)
    ):
        by_kind = by_kind or "crystal"  # X is a connector in Eagle, but those say so
    if _CHIP.search(name) and not by_kind and by_prefix in (None, "connector"):
        by_prefix = _first_match(_QUANTITIES, value) or by_prefix
    class_name = _weigh(by_prefix, by_package, by_kind, value, pattern)
    if class_name in ("connector", "switch", "other") and pattern.is_unsoldered and not by_kind:
        return None  # edge fingers, touch pads, printed antennas
    if class_name == "capacitor" and _is_polar(name, value, pattern):
        return "polar_capacitor"
    return class_name


def _is_bare_copper(prefix: str, name: str, pattern: PadPattern) -> bool:
    if prefix in _BARE_PREFIXES or _BARE_COPPER.search(name):
        return True
    if pattern.pads and pattern.pin_count == 1:
        return len(pattern.pads) == 1 or prefix in ("H", "MK", "M", "MT", "")
    return prefix == "JP" and 0 < len(pattern.pads) <= 3 and pattern.is_unsoldered


def _weigh(
    by_prefix: str | None,
    by_package: str | None,
    by_kind: str | None,
    value: str,
    pattern: PadPattern,
) -> str:
    pins = pattern.pin_count
    is_chip = pins in (1, 2) or (not pins and not by_package)
    if by_prefix in ("resistor", "capacitor", "polar_capacitor", "inductor") and is_chip:
        # People put resistors on capacitors' footprints: among chips, the reference knows best.
        return "led" if by_kind == "led" and by_prefix == "inductor" else by_prefix
    if by_prefix in ("led", "diode") and by_kind != "other":
        lit = by_prefix == "led" or _COLOUR.search(value) or _KINDS["led"].search(value)
        if by_kind == "led" or (lit and (pins <= 2 or not by_package)):
            return "led"
        if is_chip:
            return "diode"
    if by_prefix in ("crystal", "connector"):
        return by_kind if by_kind in ("switch", "connector") else by_prefix
    if by_kind in ("led", "crystal") or (by_kind and not by_package and not by_prefix):
        return by_kind
    if by_package and by_prefix != "switch":
        return by_package
    if by_prefix == "resistor" and pins == 3:
        return "other"  # a potentiometer
    if by_prefix and by_prefix != "diode":
        return by_kind if by_kind in ("connector", "other") else by_prefix
    if pins <= 6 and (_KINDS["crystal"].search(value) or re.match(r"[\d.]+ ?[KM]HZ", value)):
        return "crystal"
    return _first_match(_PACKAGES, value) or pattern.package() or by_prefix or "other"


def _is_polar(name: str, value: str, pattern: PadPattern) -> bool:
    if _POLAR.search(name) or re.search(r"TANT|ELECTROL|POLYMER", value):
        return True
    if pattern.is_surface_mount:
        return pattern.length_mm > _LARGEST_CERAMIC_MM
    return len({pad.shape for pad in pattern.pads}) > 1  # a square pad marks the plus lead


def _first_match(rules: dict[str, re.Pattern[str]], text: str) -> str | None:
    return next((class_name for class_name, rule in rules.items() if rule.search(text)), None)
