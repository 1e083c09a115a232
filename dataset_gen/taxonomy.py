"""The classes of parts, and the rules from a footprint to its class."""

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
