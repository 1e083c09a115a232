import json

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from dataset_gen.designs import read_design
from dataset_gen.geometry import bounds, box_ious, transform

WITH_ORACLE = """v4-pocketbeagle v5-fomu v5-isastm v5-orangecrab v6-pico-ice v6-smartknob
v7-kibot-rotations v7-rp2040-minimal v8-glasgow v8-sparkfun-iot-redboard v9-tinytapeout
v9-vme-wren""".split()  # noqa: SIM905


@pytest.fixture
def with_items(samples, write):
    def read(items):
        return read_design(write({"b": samples["kicad8"]["b.kicad_pcb"][:-1] + items + ")"}))

    return read


def header(ref="J1", value="x", extra=""):
    pads = "".join(
        f"(pad {n} thru_hole oval (at 0 {2.54 * n}) (size 1.7 1.7) (drill 1) (layers *.Cu))"
        for n in range(4)
    )
    texts = f'(property "Reference" "{ref}") (property "Value" "{value}")'
    return f"(footprint Header (layer F.Cu) (at 2 2) {texts} {extra} {pads})"


@pytest.mark.parametrize("name", WITH_ORACLE)
def test_pads_are_where_kicad_puts_them(name, real, shared):
    board = real(f"kicad/{name}")
    oracle = json.loads((shared / "designs/kicad" / name / "pcbnew9-oracle.json").read_text())
    centres = KDTree([(pad.x_mm, pad.y_mm) for pad in board.pads])
    holes = {(round(hole.x_mm, 2), round(hole.y_mm, 2)) for hole in board.holes}
    for truth in (pad for part in oracle["footprints"] for pad in part["pads"] if pad["n"]):
        near = [board.pads[i] for i in centres.query_ball_point((truth["x"], truth["y"]), 0.001)]
        boxes = [bounds(pad.outline_mm()) for pad in near if pad.name == truth["n"]]
        is_bare_hole = (round(truth["x"], 2), round(truth["y"], 2)) in holes
        assert is_bare_hole or np.abs(np.subtract(boxes, truth["bbox"])).max(axis=1).min() < 0.01
    placed = {
        (part["ref"], round(part["x"], 1), round(part["rot"]) % 360, part["bottom"])
        for part in oracle["footprints"]
    }
    for part in board.components:
        turn, bottom = round(part.rotation_deg) % 360, part.side == "bottom"
        assert any(
            (part.ref, round(part.x_mm + e, 1), turn, bottom) in placed for e in (-0.01, 0.01)
        )


@pytest.mark.parametrize(("design", "mean_iou"), [("ulx3s.kicad_pcb", 0.98), ("fabrication", 0.96)])
def test_classes_and_boxes_match_the_ulx3s_labels(design, mean_iou, shared):
    labels = json.loads((shared / "radiographs/ulx3s/labels/plain.json").read_text())
    board = read_design(shared / "radiographs/ulx3s/design" / design)
    parts = {part.ref: part for part in board.components}
    to_image = np.array([*labels["transform"], [0, 0, 1]])
    found = [parts[label["ref"]] for label in labels["parts"]]
    assert [part.class_name for part in found] == [label["class"] for label in labels["parts"]]
    boxes = np.array([bounds(transform(to_image, part.extent_mm)) for part in found])
    ious = box_ious(boxes, np.array([label["box"] for label in labels["parts"]])).diagonal()
    assert ious.min() > 0.7
    assert ious.mean() > mean_iou
    assert not {"RP1", "D9"} & {ref for ref, part in parts.items() if part.fitted}  # solder jumpers


def test_the_centre_is_that_of_pads_and_body_not_the_origin(with_items):
    part = with_items(header()).components[-1]
    assert (part.x_mm, part.y_mm) == (2, 2)
    assert part.centre_mm == pytest.approx((2, 2 + 1.5 * 2.54))


@pytest.mark.parametrize(
    ("value", "extra", "fitted"),
    [
        ("DNP", "", False),
        ("10k (DNP)", "", False),
        ("x", "(attr smd dnp)", False),
        ("DNP3008", "", True),
    ],
)
def test_unfitted_by_attribute_or_only_by_value(value, extra, fitted, with_items):
    assert with_items(header(value=value, extra=extra)).components[-1].fitted == fitted


def test_repeated_references_lose_no_part(with_items):
    assert [part.ref for part in with_items(header() * 3).components].count("J1") == 3


def test_a_test_point_is_copper_but_no_component(with_items):
    board = with_items(header("TP1"))
    assert (len(board.components), len(board.loose_pads)) == (2, 4)


def test_arcs_and_cut_outs_close_into_rings(with_items):
    board = with_items(
        "(gr_arc (start 4 15) (mid 6 13) (end 8 15) (layer Edge.Cuts))"
        "(gr_line (start 8.02 15) (end 4 15) (layer Edge.Cuts))"
    )
    areas = sorted(shapely.Polygon(ring).area for ring in board.outline_mm)
    assert areas == pytest.approx([2 * np.pi, 600], rel=0.01)


def test_an_unfilled_zone_keeps_its_clearance_and_a_keepout_is_no_copper(with_items):
    boundary = "(layers F&B.Cu) (polygon (pts (xy 1 1) (xy 9 1) (xy 9 9)))"
    board = with_items(
        f"(zone (net 1) (connect_pads (clearance 0.3)) {boundary})"
        f"(zone (keepout (tracks not_allowed)) {boundary})"
    )
    assert [(z.layer, z.net, z.clearance_mm) for z in board.zones] == [
        (0, "GND", 0.3),
        (1, "GND", 0.3),
    ]
