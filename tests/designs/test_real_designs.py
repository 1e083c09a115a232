import re

import numpy as np
import pytest
from scipy.spatial import KDTree

from dataset_gen.designs import read_design
from dataset_gen.geometry import box_ious


def centres(pads):
    return np.array([(pad.x_mm, pad.y_mm) for pad in pads])


def by_ref(board):
    return {part.ref: part for part in board.components}


@pytest.mark.parametrize("kind", ["eagle", "gerber", "ipc2581", "kicad", "odbpp", "pnp"])
def test_every_design_reads(kind, shared, real):
    for folder in (shared / "designs" / kind).iterdir():
        board = real(f"{kind}/{folder.name}")
        x0, y0, x1, y1 = board.box_xyxy_mm
        assert len(board.components) >= 5, folder
        assert 5 < x1 - x0 < 400 and 5 < y1 - y0 < 400, folder


@pytest.mark.parametrize(
    "name", ["gerber/x3-kicad9-glasgow", "ipc2581/kicad9-glasgow-revB", "odbpp/kicad9-glasgow"]
)
def test_glasgow_is_the_same_in_four_formats(name, real):
    truth, board = real("kicad/v8-glasgow"), real(name)
    assert (len(board.vias), board.copper_layers) == (len(truth.vias), 4)
    expected, parts = by_ref(truth), by_ref(board)
    assert parts.keys() == expected.keys()
    for ref, part in parts.items():
        twin = expected[ref]
        assert (part.side, part.class_name, len(part.pads)) == (
            twin.side,
            twin.class_name,
            len(twin.pads),
        )
        assert KDTree(centres(part.pads)).query(centres(twin.pads))[0].max() < 0.05
        assert {pad.name for pad in part.pads} >= {pad.name for pad in twin.pads} - {""}
        if part.footprint:  # parts left out of the X3 placement files have no stated angle
            assert (part.rotation_deg - twin.rotation_deg + 1) % 360 == pytest.approx(1), ref


@pytest.mark.parametrize(
    "name",
    ["eagle/sparkfun-micromod-artemis", "odbpp/altium-eps2", "ipc2581/allegro-testcase9-revC"],
)
def test_tracks_end_on_the_bottom_pads_of_their_net(name, real):
    board = real(name)
    tracks = [track for track in board.tracks if track.layer == board.copper_layers - 1]
    ends = [(point, track.net) for track in tracks for point in track.points_mm]
    pads = [pad for part in board.components if part.side == "bottom" for pad in part.pads]
    distances, nearest = KDTree([point for point, _ in ends]).query(centres(pads))
    agree = [ends[i][1] == pad.net for pad, i, d in zip(pads, nearest, distances) if d < 0.05]
    assert len(agree) > len(pads) / 3
    assert np.mean(agree) > 0.98


def test_a_panel_keeps_every_copy(real):
    single, panel = (real(f"eagle/sparkfun-micromod-artemis{end}") for end in ("", "-panel"))
    assert len(panel.components) == 16 * len(single.components)


def test_glasgow_s_dnp_values_are_not_fitted(real):
    marked = [part for part in real("kicad/v8-glasgow").components if "DNP" in part.value]
    assert marked and not any(part.fitted for part in marked)


@pytest.mark.parametrize(
    ("board", "tables"),
    [
        ("kicad/v5-isastm", "kicad/v5-isastm/*all-pos.csv"),  # bottom x negated
        ("kicad/v5-orangecrab", "kicad/v5-orangecrab/*.pos"),  # negated, auxiliary origin
        ("kicad/v6-pico-ice", "kicad/v6-pico-ice/*.pos"),
        ("kicad/v9-tinytapeout", "kicad/v9-tinytapeout/*.pos"),  # kept, auxiliary origin
        ("kicad/v10-openrx-gemini", "kicad/v10-openrx-gemini/*.pos"),
        ("odbpp/altium-eps2", "pnp/altium-txt-mil-eps2/*.txt"),  # mils, 8-bit text
    ],
)
def test_tables_alone_give_the_boxes_of_the_full_design(board, tables, real, shared, write):
    files = {path.name: path.read_bytes() for path in (shared / "designs").glob(tables)}
    expected = by_ref(real(board))
    pairs = [
        (p, expected[p.ref]) for p in read_design(write(files)).components if p.ref in expected
    ]
    assert all(part.side == twin.side for part, twin in pairs)
    shifts = np.array([np.subtract(twin.centre_mm, part.centre_mm) for part, twin in pairs])
    shift = np.tile(np.median(shifts, axis=0), 2)
    sure = [(part, twin) for part, twin in pairs if not part.size_guessed]
    boxes = np.array([(part.box_xyxy_mm + shift, twin.box_xyxy_mm) for part, twin in sure])
    assert len(sure) > 0.75 * len(pairs)
    assert np.mean(box_ious(boxes[:, 0], boxes[:, 1]).diagonal() > 0.5) > 0.95


def test_plain_gerber_finds_the_pads_that_attributes_name(real, shared, write):
    files = {
        path.name: re.sub(r"(?m)^%T[AOD].*", "", path.read_text())
        for path in (shared / "designs/gerber/x3-kicad9-glasgow").iterdir()
        if "pnp" not in path.name
    }
    expected = by_ref(real("kicad/v8-glasgow"))
    parts = [part for part in read_design(write(files)).components if part.ref in expected]
    off = [np.hypot(*np.subtract(p.centre_mm, expected[p.ref].centre_mm)) for p in parts]
    assert len(parts) > 220
    assert np.mean(np.less(off, 0.05)) > 0.95
