import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.designs import read_design
from dataset_gen.errors import InputError

ROWS = [
    ("C1", "100nF", "C_0402", 12.7, 5.08, 90, "top"),
    ("R1", "4k7", "R_0603", 15.24, 7.62, 0, "top"),
    ("U1", "Timer", "SOIC-8", 20.32, 10.16, 270, "top"),
    ("D1", "Red", "LED_0805", 17.78, 2.54, 180, "bottom"),
]
HEADER = ("Ref", "Val", "Package", "PosX", "PosY", "Rot", "Side")


def table(header=HEADER, delimiter=",", length="{:g}".format, rows=ROWS):
    lines = [(*row[:3], length(row[3]), length(row[4]), str(row[5]), row[6]) for row in rows]
    return "".join(delimiter.join(line) + "\n" for line in [header, *lines])


def workbook(text):
    rows = "".join(
        "<row>"
        + "".join(f'<c t="inlineStr"><is><t>{c}</t></is></c>' for c in line.split(","))
        + "</row>"
        for line in text.splitlines()
    )
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("_rels/.rels", links.format(f"{kind}/officeDocument", "xl/workbook.xml"))
        archive.writestr(
            "xl/_rels/workbook.xml.rels", links.format(f"{kind}/worksheet", "worksheets/a.xml")
        )
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{kind}"><sheets><sheet name="a" r:id="r"/></sheets></workbook>',
        )
        archive.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
        )
    return packed.getvalue()


def mils(mm):
    return f"{mm / 0.0254:.1f}"


ALTIUM = (
    "Designator",
    "Comment",
    "Footprint",
    "Center-X(mil)",
    "Center-Y(mil)",
    "Rotation",
    "Layer",
)
VARIANTS = {
    "clean": table(),
    "utf-16 with tabs": table(delimiter="\t").encode("utf-16"),
    "8-bit with title rows": ("Bestückung für Gerät A\r\nGeprüft\r\n\r\n" + table()).encode(
        "cp1252"
    ),
    "decimal commas": table(delimiter=";", length=lambda mm: f"{mm:.3f}".replace(".", ",")),
    "mils in the heading": table(ALTIUM, length=mils),
    "mils after each number": table(length=lambda mm: mils(mm) + "mil"),
    "mils unsaid": table(length=mils),
    "grouped microns": "Units: microns\n"
    + table(delimiter=";", length=lambda mm: f"{mm * 1000:,.1f}"),
    "inches": "## Unit = inches\n# "
    + table(delimiter="  ", length=lambda mm: f"{mm / 25.4:.4f}")
    + "## End",
    "a row of units": table(length=mils).replace("Side\n", "Side\n,,,mil,mil,deg,\n"),
    "a total": table() + "Total,,,66.04,25.4,540,\n",
    "bottom x negated": table().replace("17.78", "-17.78"),
    "an unfamiliar side heading": table().replace("Side", "Seite"),
    "a workbook": workbook("Placement\n" + table()),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_the_same(name, write):
    parts = read_design(write({"table": VARIANTS[name]})).components
    assert [(p.ref, p.value, p.footprint, p.rotation_deg % 360, p.side) for p in parts] == [
        (*row[:3], *row[5:]) for row in ROWS
    ]
    assert [p.centre_mm for p in parts] == [pytest.approx((r[3], -r[4]), abs=0.002) for r in ROWS]
    assert [p.class_name for p in parts] == ["capacitor", "resistor", "sop", "led"]


@given(st.floats(-500, 500), st.floats(0, 359), st.sampled_from(",;\t"))
def test_any_place_and_angle_survives(write, x, angle, delimiter):
    text = "Unit: mm\n" + table(
        HEADER, delimiter, repr, [("R1", "1k", "0603", x, 2.5, angle, "top")]
    )
    (part,) = read_design(write({"t.csv": text})).components
    assert part.centre_mm == pytest.approx((x, -2.5), abs=1e-6)
    assert (part.rotation_deg - angle + 0.5) % 360 == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"xy.txt": "UUNITS = MILS\nC1 500 200 90 0402\nC2 600 200 0 m 0402\n"}, ["", ""]),
        (
            {"a.mnt": "C1 12.7 5.08 90 10 uF 0402\n", "a.mnb": "C2 15.24 5.08 0 0402\n"},
            ["10 uF", ""],
        ),
    ],
)
def test_allegro_and_eagle_tables_have_no_header(files, expected, write):
    parts = sorted(read_design(write(files)).components, key=lambda part: part.ref)
    assert [(part.value, part.side) for part in parts] == list(zip(expected, ["top", "bottom"]))
    assert parts[1].centre_mm == pytest.approx((15.24, -5.08))


def test_spaces_inside_a_value_do_not_shift_the_columns(write):
    text = table(delimiter="  ").replace("Timer", "Dual timer").replace("4k7", "")
    parts = read_design(write({"a.pos": text})).components
    assert [(p.value, p.footprint) for p in parts[1:3]] == [
        ("", "R_0603"),
        ("Dual timer", "SOIC-8"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("15.24", "n/a", "line 3: the x of R1 is 'n/a'"),
        ("15.24", '"15,24"', "line 3: '15,24' has a comma"),
        ("bottom", "inner", "line 5: the side of D1 is 'inner'"),
        ("Rot,", "Winkel,", "no column is named Rotation"),
        ("R1,", ",", "line 3: the part has no designator"),
        (",17.78,2.54,180,bottom", "", "line 5"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(old, new, message, write):
    with pytest.raises(InputError, match=message):
        read_design(write({"a.csv": table().replace(old, new)}))


def test_a_bom_supplies_packages_values_and_what_is_left_off(write, cli):
    places = "Designator,Mid X,Mid Y,Layer,Rotation\n" + "".join(
        f"R{n},{3 * n},4,Top,0\n" for n in range(1, 6)
    )
    bom = 'Comment,Designator,Footprint,DNP\n1k,R1-R3,0805,\n2k,"R4, R9",0402,yes\n'
    named = read_design(write({"cpl.csv": places}), write({"bom.csv": bom}))
    for board in (named, read_design(write({"cpl.csv": places, "bom.csv": bom}))):
        assert [(p.value, p.fitted, p.size_guessed) for p in board.components] == [
            *[("1k", True, False)] * 3,
            ("2k", False, False),
            ("", True, True),
        ]
    other = cli(
        "design", write({"cpl.csv": places}), "--bom", write({"bom.csv": bom.replace("R", "C")})
    )
    assert (other.status, "names no part" in other.err) == (1, True)


def test_two_exports_of_one_side_count_once(write):
    assert (
        len(read_design(write({"a.csv": table(), "a.pos": table(delimiter=" ")})).components) == 4
    )


# Outer sizes in mm of the footprints in KiCad's library.
@pytest.mark.parametrize(
    ("ref", "package", "pads", "size"),
    [
        ("R1", "R_0603_1608Metric", 2, (2.45, 0.95)),
        ("Q1", "SOT-23", 3, (3.35, 2.9)),
        ("U1", "SOIC-8_3.9x4.9mm_P1.27mm", 8, (6.9, 4.9)),
        ("U1", "TSSOP16", 16, (7.2, 5.0)),
        ("U1", "LQFP-48_L7.0-W7.0-P0.50-LS9.0-BL", 48, (9.8, 9.8)),
        ("U1", "QFN50P400X400X80-25N", 25, (4.7, 4.7)),
        ("U1", "BGA-121_9.0x9.0mm_Layout11x11_P0.8mm", 121, (9, 9)),
    ],
)
def test_geometry_from_a_package_name(ref, package, pads, size, write):
    (part,) = read_design(
        write({"a": table(rows=[(ref, "x", package, 0, 0, 0, "top")])})
    ).components
    x0, y0, x1, y1 = part.box_xyxy_mm
    assert (len(part.pads), part.size_guessed) == (pads, False)
    assert (x1 - x0, y1 - y0) == pytest.approx(size, rel=0.12)
