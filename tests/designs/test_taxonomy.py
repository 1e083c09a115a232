import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.board import Pad
from dataset_gen.designs.lands import moved
from dataset_gen.geometry import placement
from dataset_gen.taxonomy import classify


@pytest.mark.parametrize(
    ("ref", "footprint", "value", "expected"),
    [
        ("R1", "Capacitor_SMD:C_0402_1005Metric", "1k", "resistor"),
        ("RN1", "R_Array_Convex_4x0402", "", "resistor"),
        ("MN3", "CAP0402", "", "capacitor"),
        ("C1", "CP_Elec_6.3x5.4", "", "polar_capacitor"),
        ("C1", "CAPMP7343X310N", "", "polar_capacitor"),
        ("FB1", "0603", "600R", "inductor"),
        ("D1", "SOD123", "", "diode"),
        ("D1", "0603", "Green", "led"),
        ("D1", "SOT-23", "BAT54S", "sot"),
        ("U1", "TO-252-2", "7805", "sot"),
        ("U1", "SOT95P280X145-5N", "", "sot"),
        ("Q1", "SO-8", "", "sop"),
        ("U1", "TQFP-32", "", "qfp"),
        ("U1", "LFCSP-24", "", "qfn"),
        ("U1", "Bosch_LGA-8", "", "qfn"),
        ("U1", "WLCSP-12", "", "bga"),
        ("U1", "Oscillator_SMD_Abracon_ASE", "", "crystal"),
        ("X1", "USB_C_Receptacle", "", "connector"),
        ("AUDIO1", "CUI_SJ-3523", "", "connector"),
        ("B1", "SW_Push", "", "switch"),
        ("F1", "1206", "", "other"),
        ("U1", "ESP32-WROOM-32", "", "other"),
        ("U1", "TSSOP20_TP", "", "sop"),
        ("TP1", "Pad", "", None),
        ("U$1", "FIDUCIAL_1MM", "", None),
        ("JP1", "SolderJumper-2_Open", "", None),
        ("H1", "MountingHole_3.2mm", "", None),
        ("NT1", "NetTie-2", "", None),
    ],
)
def test_names(ref, footprint, value, expected):
    assert classify(ref, footprint, value) == expected


def rows(count, pitch, across, size):
    return [
        (side * across / 2, (i - (count - 1) / 2) * pitch, *size, "rect")
        for side in (-1, 1)
        for i in range(count)
    ]


def quad(*arguments):
    return [
        land
        for x, y, w, h, shape in rows(*arguments)
        for land in ((x, y, w, h, shape), (y, x, h, w, shape))
    ]


PATTERNS = [
    ("bga", [(x * 0.8, y * 0.8, 0.4, 0.4, "oval") for x in range(5) for y in range(4)]),
    ("sop", rows(4, 1.27, 4.95, (1.95, 0.6))),
    ("sot", rows(3, 0.95, 2.27, (1.3, 0.6))),
    ("qfp", quad(12, 0.5, 8.3, (1.5, 0.3))),
    ("qfn", [*quad(6, 0.5, 3.9, (0.85, 0.25)), (0, 0, 2.6, 2.6, "rect")]),
    ("qfn", [*rows(4, 0.5, 1.9, (0.6, 0.25)), (0, 0, 0.9, 1.6, "rect")]),
]


@pytest.mark.parametrize(("expected", "lands"), PATTERNS)
@given(angle=st.integers(0, 359))
def test_pads_decide_for_an_unknown_name_at_any_angle(expected, lands, angle):
    frame = placement(40, math.pi, angle)
    pads = [moved(Pad(str(n), *land[:4], shape=land[4]), frame) for n, land in enumerate(lands)]
    assert classify("U1", "ACME_17B", "", pads) == expected
