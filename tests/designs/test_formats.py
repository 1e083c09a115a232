import gzip
import json
import math
import re
import shutil
import subprocess
import sys

import ncompress
import pytest
import shapely

from dataset_gen.designs import read_design

FORMATS = [*(f"kicad{n}" for n in (4, 5, 6, 8, 9, 10)), "eagle", "ipc2581", "odbpp", "fabrication"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_parts(name, samples, write, cli, true_pads):
    result = cli("design", write(samples[name]), "--json")
    assert result.status == 0
    r1, u1 = json.loads(result.out)["components"]
    assert [(p["ref"], p["class"], p["side"], p["rotation"], p["fitted"]) for p in (r1, u1)] == [
        ("R1", "resistor", "top", 90, True),
        ("U1", "sot", "bottom", 30, True),
    ]
    for part in (r1, u1):
        assert {pad["name"]: (pad["x"], pad["y"]) for pad in part["pads"]} == {
            pin: pytest.approx(at, abs=1e-3) for pin, at in true_pads[part["ref"]].items()
        }
    assert (r1["x"], r1["y"]) == (10, 5)
    assert r1["box"] == pytest.approx([9.55, 3.8, 10.45, 6.2])
    assert {pad["name"]: pad["net"] for pad in r1["pads"]} == {"1": "GND", "2": ""}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_copper(name, samples, write, true_pads):
    board = read_design(write(samples[name]))
    assert board.box_xyxy_mm == (0, 0, 30, 20)
    assert [(via.x_mm, via.y_mm, via.drill_mm) for via in board.vias] == [(15, 5, 0.3)]
    (track,) = board.tracks
    assert (track.layer, track.points_mm) == (0, ((10, 5.8), (15, 5)))
    assert track.width_mm == pytest.approx(0.25)
    x, y = true_pads["U1"]["3"]
    pad = next(shapely.Polygon(p.outline_mm()) for p in board.pads if p.name == "3")
    corner_distance, corner_angle = (
        math.hypot(0.44, 0.29),
        math.radians(30) + math.atan2(0.29, 0.44),
    )
    assert pad.area == pytest.approx(0.54)
    assert pad.contains(
        shapely.Point(
            x + corner_distance * math.cos(corner_angle),
            y - corner_distance * math.sin(corner_angle),
        )
    )


@pytest.mark.parametrize("name", ["odbpp", "fabrication", "eagle"])
@pytest.mark.parametrize("packing", ["zip", "gztar", "tar"])
def test_an_archive_is_one_design(name, packing, samples, write, tmp_path):
    folder = write(samples[name] | {"notes.txt": "Made in 2024, 4 layers", "__MACOSX/._b.gtl": "x"})
    archive = shutil.make_archive(tmp_path / "board", packing, folder)
    assert sorted(part.ref for part in read_design(archive).components) == ["R1", "U1"]


def test_the_format_is_told_by_content(samples, write):
    text = samples["kicad9"]["b.kicad_pcb"]
    for content in (text, gzip.compress(text.encode()), "\ufeff" + text.replace("\n", "\r\n")):
        assert read_design(write({"board.dat": content})).components[0].value == '10k "1%" (x)'


def test_odbpp_files_may_be_compressed_singly(samples, write):
    files = {
        name + ".Z" * packed: ncompress.compress(text.encode()) if packed else text
        for name, text in samples["odbpp"].items()
        for packed in ["layers" in name]
    }
    assert len(read_design(write(files)).pads) == 5


def test_ipc2581_without_copper_takes_pads_from_the_packages(samples, write, true_pads):
    text = re.sub(r"(?s)<LayerFeature.*</LayerFeature>", "", samples["ipc2581"]["b.cvg"])
    (u1,) = read_design(write({"b.xml": text})).components
    for pad in u1.pads:
        assert (pad.x_mm, pad.y_mm) == pytest.approx(true_pads["U1"][pad.name])


def test_the_table_lists_parts_and_the_summary_goes_to_stderr(samples, write, cli):
    result = cli("design", write(samples["eagle"]))
    assert result.out.splitlines()[1].split()[:5] == ["R1", "resistor", "top", "10.00", "5.00"]
    assert "2 components" in result.err


def test_kicad_needs_no_other_reader_s_library(samples, write):
    script = (
        "import sys; from dataset_gen.designs import read_design; read_design(sys.argv[1]);"
        "print({'gerbonara', 'python_calamine', 'scipy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, write(samples["kicad9"])]
    assert subprocess.check_output(command, text=True).strip() == "set()"
