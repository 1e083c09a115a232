import re

import numpy as np
import pytest
import shapely

from dataset_gen.designs import read_design
from dataset_gen.errors import InputError

RESISTORS_MM = [(4, 3), (9.5, 4.1), (17.2, 6.3), (23, 2.9), (12.4, 15.5), (26.1, 12.2)]


def gerber(body):
    return f"%FSLAX43Y43*%\n%MOMM*%\n{body}\nM02*\n"


def plain_board(origin=(0, 0), bottom_sign=1):
    """Three resistors on each side, in Gerber without attributes."""

    def copper(places):
        flashes = (
            f"X{(x + dx) * 1000:.0f}Y{y * 1000:.0f}D03*" for x, y in places for dx in (-0.8, 0.8)
        )
        return gerber("%ADD10R,0.8X0.9*%D10*" + "".join(flashes))

    rows = [
        f"R{n},0603,{(x - origin[0]) * (bottom_sign if n > 2 else 1)},"
        f"{y - origin[1]},0,{'TB'[n > 2]}"
        for n, (x, y) in enumerate(RESISTORS_MM)
    ]
    return {
        "top.gbr": copper(RESISTORS_MM[:3]),
        "bottom.gbr": copper(RESISTORS_MM[3:]),
        "cpl.csv": "\n".join(["Designator,Package,Mid X,Mid Y,Rotation,Layer", *rows]),
    }


def with_top_copper(samples, body):
    files = samples["fabrication"]
    return files | {"b.gtl": files["b.gtl"].replace("M02*", f"{body}M02*")}


@pytest.mark.parametrize("origin", [(0, 0), (-50.3, 12.7), (15, 10)])
@pytest.mark.parametrize("bottom_sign", [1, -1])
def test_a_table_lines_up_with_the_copper_from_any_origin(origin, bottom_sign, write):
    parts = read_design(write(plain_board(origin, bottom_sign))).components
    assert [part.centre_mm for part in parts] == [pytest.approx((x, -y)) for x, y in RESISTORS_MM]
    assert {(pad.width_mm, pad.height_mm) for part in parts for pad in part.pads} == {(0.8, 0.9)}


def test_another_board_s_table_is_refused(write):
    rows = [f"R{n},0603,{n * 1.37},{n * n * 0.71},0,T" for n in range(12)]
    table = "\n".join(["Designator,Package,Mid X,Mid Y,Rotation,Layer", *rows])
    with pytest.raises(InputError, match="same board"):
        read_design(write(plain_board() | {"cpl.csv": table}))


def test_plain_gerber_without_a_table_names_the_missing_piece(write):
    with pytest.raises(InputError, match="pick-and-place"):
        read_design(write(plain_board() | {"cpl.csv": ""}))


@pytest.mark.parametrize(
    ("header", "hole"),
    [
        ("METRIC,TZ\nT1C0.3", "X15000Y-5000"),
        ("METRIC,LZ\nT1C0.3", "X015Y-005"),
        (";FILE_FORMAT=4:4\nMETRIC,LZ\nT1C0.3", "X0015Y-0005"),
        ("METRIC,TZ\nT1C0.3", "X150000Y-50000"),  # 4:4, unsaid
        ("INCH,LZ\nT1C0.0118", "X005906Y-001969"),
        ("INCH\nT1C.0118", "X0059055Y-0019685"),  # 2:5, unsaid
    ],
)
def test_excellon_number_formats(header, hole, samples, write):
    files = samples["fabrication"] | {"b.drl": f"M48\n{header}\n%\nT1\n{hole}\nM30\n"}
    (via,) = read_design(write(files)).vias
    assert (via.x_mm, via.y_mm, via.drill_mm, via.diameter_mm) == pytest.approx(
        (15, 5, 0.3, 0.6), abs=0.003
    )


def test_a_canned_slot(samples, write):
    slot = "M48\nMETRIC\nT1C1.0\n%\nT1\nX3.0Y-10.0G85X3.0Y-12.0\nG05\nM30\n"
    (hole,) = read_design(write(samples["fabrication"] | {"b-NPTH.drl": slot})).holes
    assert (hole.x_mm, hole.y_mm, hole.length_mm, hole.rotation_deg, hole.plated) == (
        3,
        11,
        3,
        90,
        False,
    )


def test_clear_polarity_cuts_only_what_came_before(samples, write):
    def square(low, high):
        corners = [(high, low), (high, high), (low, high), (low, low)]
        sides = "".join(f"X{x}000000Y-{y}000000D01*" for x, y in corners)
        return f"G36*X{low}000000Y-{low}000000D02*{sides}G37*"

    body = f"{square(1, 19)}%LPC*%{square(2, 18)}%LPD*%{square(3, 17)}"
    zones = read_design(write(with_top_copper(samples, body))).zones
    areas = [shapely.Polygon(zone.rings_mm[0], zone.rings_mm[1:]).area for zone in zones]
    assert areas == [18**2 - 16**2, 14**2]


def test_a_clockwise_arc(samples, write):
    body = "D11*X2000000Y-10000000D02*G75*G02X6000000Y-10000000I2000000J0D01*"
    points = np.array(read_design(write(with_top_copper(samples, body))).tracks[-1].points_mm)
    assert np.hypot(*(points - (4, 10)).T) == pytest.approx(2)
    assert points[:, 1].min() == pytest.approx(8, abs=0.01)  # over the top


def test_a_stepped_panel_gives_each_copy_its_own_parts(samples, write):
    top = re.sub(r"D10\*\n", r"%SRX3Y1I40J0*%\nD10*\n", samples["fabrication"]["b.gtl"], count=1)
    parts = read_design(write({"panel.gtl": top})).components
    assert sorted((part.ref, *part.centre_mm) for part in parts) == [
        ("R1", x, 5) for x in (10, 50, 90)
    ]
