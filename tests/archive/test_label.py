import csv
import json
import os
import shutil
import sqlite3
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from fake_model import CRASHES, DIES_ONCE, HANGS, RAISES, UNSUITABLE, board, fake_model, save
from pycocotools.coco import COCO

from xray_detect.inference.archive.folder import locked

RESISTOR, WEAK_RESISTOR, BGA = [4, 4, 8, 4], [4, 12, 8, 4], [30, 20, 20, 20]


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_results_are_coco_a_table_and_overlays(lab):
    save(lab.scans / "lot 1/a.png", board())
    save(lab.scans / "empty.bmp", board() * 0)
    save(lab.scans / "photo.png", board(width=UNSUITABLE))
    tifffile.imwrite(lab.scans / "stack.tif", np.stack([board(), board(5)]))
    result = lab.label("--pixel-size", 0.087)
    assert result.status == 0 and "photo.png: unsuitable: a photograph" in result.err
    assert "3 labelled, 1 with no parts, 1 unsuitable" in result.out

    coco = COCO(lab.out / "annotations.json")
    assert [(i["file_name"], i["page"], i["status"]) for i in coco.imgs.values()] == [
        ("empty.bmp", 0, "no_parts"),
        ("lot 1/a.png", 0, "labelled"),
        ("photo.png", 0, "unsuitable"),
        ("stack.tif", 0, "labelled"),
        ("stack.tif", 1, "labelled"),
    ]
    assert (coco.imgs[2]["pixel_size_mm"], coco.imgs[2]["pixel_size_source"]) == (0.087, "user")
    found = [(a["category_id"], a["bbox"], a["score"]) for a in coco.imgToAnns[2]]
    assert found == [(3, RESISTOR, 0.8), (7, BGA, 1.0)]
    assert lab.boxes("stack.tif", 1) == [[9, 4, 8, 4], BGA]
    rows = table(lab.out / "parts.csv")
    assert len(rows) == 6 and (rows[1]["class"], rows[1]["x_px"]) == ("bga", "30.0")
    for name in ("empty.bmp", "lot 1/a.png", "photo.png", "stack.tif", "stack.tif.page1"):
        assert cv2.imread(lab.out / f"overlays/{name}.jpg") is not None


def test_a_rerun_does_only_what_is_new_or_changed(lab):
    for name in "abc":
        save(lab.scans / f"{name}.png", board())
    assert lab.label().inferences == 3
    written_ns = (lab.out / "annotations.json").stat().st_mtime_ns
    os.utime(lab.scans / "a.png", (1, 1))
    assert lab.label().inferences == 0
    assert (lab.out / "annotations.json").stat().st_mtime_ns == written_ns

    save(lab.scans / "b.png", board(7))
    save(lab.scans / "d.png", board())
    before = files_in(lab.out)
    assert lab.label("--dry-run").out.startswith("label\tb.png\nlabel\td.png\nDry run")
    assert files_in(lab.out) == before
    assert lab.label().inferences == 2
    assert lab.boxes("b.png")[0] == [11, 4, 8, 4]
    assert lab.label("--pixel-size", 0.05).inferences == 4
    lab.model = replace(fake_model(lab.diary, "second"), categories={"bga": 1, "resistor": 2})
    assert lab.label("--pixel-size", 0.05).inferences == 4
    assert [a["category_id"] for a in lab.coco["annotations"]] == [2, 1] * 4


def test_a_first_dry_run_creates_nothing(lab):
    save(lab.scans / "a.png", board())
    assert "1 to label" in lab.label("--dry-run").out
    assert not lab.out.exists()


def test_a_new_threshold_or_a_lost_overlay_needs_no_inference(lab):
    save(lab.scans / "a.png", board())
    overlay = lab.out / "overlays/a.png.jpg"
    lab.label("--no-overlays")
    assert not overlay.parent.exists()
    assert lab.label().inferences == 0
    at_default = overlay.read_bytes()
    assert lab.label("--min-score", 0.2).inferences == 0
    assert lab.boxes("a.png") == [RESISTOR, WEAK_RESISTOR, BGA]
    assert overlay.read_bytes() != at_default
    save(lab.scans / "a.png", board(1))
    lab.label("--no-overlays")
    assert not overlay.exists()  # it showed another image


def test_bad_files_are_named_and_set_aside_and_the_rest_is_done(lab):
    widths = {"crashes": CRASHES, "hangs": HANGS, "raises": RAISES, "unlucky": DIES_ONCE, "z": 64}
    for name, width in widths.items():
        save(lab.scans / f"{name}.png", board(width=width))
    (lab.scans / "crashes.png").rename(lab.scans / "v crashes.png")
    (lab.scans / "empty.jpg").touch()
    (lab.scans / "cut.png").write_bytes((lab.scans / "z.png").read_bytes()[:60])
    reasons = {
        "cut.png": "cut short",
        "empty.jpg": "empty",
        "hangs.png": "hung",
        "raises.png": "a bug",
        "v crashes.png": "crashed",
    }
    for inferences in (7, 0):
        result = lab.label("--timeout", 3)
        assert (result.status, result.inferences) == (1, inferences)
        assert lab.names == ["unlucky.png", "z.png"]
        failures = table(lab.out / "failures.csv")
        assert [row["path"] for row in failures] == [str(lab.scans / name) for name in reasons]
        assert all(word in row["reason"] for row, word in zip(failures, reasons.values()))
        assert all(name in result.err for name in reasons)
    for name in ("cut.png", "empty.jpg", "hangs.png", "v crashes.png"):
        (lab.scans / name).unlink()
    assert lab.label("--retry-failed").inferences == 1
    save(lab.scans / "raises.png", board())
    assert lab.label().status == 0 and not table(lab.out / "failures.csv")


def test_a_model_that_does_not_load_ends_the_job_and_blames_no_file(lab):
    save(lab.scans / "a.png", board())
    good, lab.model = lab.model, replace(lab.model, build=int)
    result = lab.label()
    assert result.status == 1 and "model cannot be loaded" in result.err
    lab.model = good
    assert lab.label().inferences == 1


def test_an_unmounted_share_removes_nothing_and_a_moved_one_is_not_redone(lab, tmp_path):
    for shift, name in enumerate(("a.png", "sub/b.png", "sub/c.png")):
        save(lab.scans / name, board(shift))
    lab.label("--index", tmp_path / "local/job.sqlite")
    assert not list(lab.out.glob("*.sqlite"))
    before = lab.coco
    moved = lab.scans.rename(tmp_path / "elsewhere")
    lab.scans.mkdir()
    assert lab.label("--prune").status == 1 and lab.coco == before

    save(moved / "a.png", board(9))
    assert lab.label(inputs=[moved]).inferences == 1
    assert [image["path"] for image in lab.coco["images"]] == [str(moved / n) for n in lab.names]
    (moved / "sub/c.png").unlink()
    assert "--prune" in lab.label(inputs=[moved]).out and len(lab.names) == 3
    lab.label("--prune", inputs=[moved])
    assert lab.names == ["a.png", "sub/b.png"] and not (lab.out / "overlays/sub/c.png.jpg").exists()


def test_another_lot_with_the_same_names_does_not_replace_one_that_is_away(lab):
    for lot in (1, 2):
        save(lab.scans / f"lot{lot}/calibration.png", board(0))
        for number in (1, 2):
            save(lab.scans / f"lot{lot}/{number}.png", board(10 * lot + number))
        lab.label(inputs=[lab.scans / f"lot{lot}"])
        shutil.rmtree(lab.scans)
    assert [lab.boxes(name)[0][0] for name in ("1.png", "lot2/1.png")] == [15, 25]


def test_a_design_names_the_parts_and_a_page_without_it_is_refused(lab, cli, shared):
    ulx3s = shared / "radiographs/ulx3s"
    real = cv2.imread(ulx3s / "images/plain.jpg", cv2.IMREAD_GRAYSCALE)
    lab.scans.mkdir()
    with tifffile.TiffWriter(lab.scans / "a.tif") as tiff:
        tiff.write(real * 0)
        tiff.write(real)
    for options in ((), ("--min-score", 0.9)):
        result = lab.label("--design", ulx3s / "design/ulx3s.kicad_pcb", *options)
        assert (result.status, result.inferences) == (1, 0) and "a.tif: page 0: " in result.err
    (bga,) = (a for a in lab.coco["annotations"] if a["attributes"]["ref"] == "U1")
    truth = json.loads((ulx3s / "labels/plain.json").read_text())["parts"][0]
    assert (truth["ref"], bga["score"]) == ("U1", 1.0)
    x, y, width, height = bga["bbox"]
    true_centre = np.reshape(truth["box"], (2, 2)).mean(axis=0)
    assert (x + width / 2, y + height / 2) == pytest.approx(true_centre, abs=2)
    assert lab.coco["images"][0]["pixel_size_mm"] == pytest.approx(0.087, rel=0.02)
    assert cli("search", lab.out, "--ref", "u1").out == "a.tif\tpage 1\n"
    assert cli("search", lab.out, "--ref", "U99").out == ""


def test_a_broken_design_is_reported_once(lab, tmp_path):
    for name in "ab":
        save(lab.scans / f"{name}.png", board())
    (tmp_path / "cut.kicad_pcb").write_text("(kicad_pcb (version")
    result = lab.label("--design", tmp_path / "cut.kicad_pcb")
    assert result.status == 1 and result.err.count("cut.kicad_pcb") == 1


def test_equal_names_stay_apart_in_one_run_and_across_runs(lab):
    for shift, lot in enumerate("abc"):
        save(lab.scans / lot / "x.png", board(shift))
    lab.label(inputs=[lab.scans / "a", lab.scans / "b"])
    assert lab.label(inputs=[lab.scans / "c", lab.scans / "b/x.png"]).inferences == 1
    assert [lab.boxes(f"{lot}/x.png")[0][0] for lot in "abc"] == [4, 5, 6]


def test_outputs_are_never_taken_for_inputs(lab):
    save(lab.scans / "lot/a.png", board())
    for out in (lab.scans / "first", lab.scans / "lot", lab.scans, lab.scans):
        lab.out = out
        lab.label()
        assert lab.names == ["lot/a.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_any_file_name_works_and_none_becomes_a_formula(lab):
    names = ["=1+1.png", "a'\"%\n.png", "板 é.png", os.fsdecode(b"caf\xe9.png"), "x" * 251 + ".png"]
    for name in names:
        save(lab.scans / name, board())
    (lab.scans / os.fsdecode(b"\xff.png")).touch()
    assert "Failed: 1," in lab.label().out
    assert {image["path"] for image in lab.coco["images"]} == {str(lab.scans / n) for n in names}
    assert len(list(lab.out.glob("overlays/*.jpg"))) == len(names)
    assert table(lab.out / "parts.csv")[0]["file_name"] == "'=1+1.png"
    assert lab.label().inferences == 0


def test_large_exports_are_sharded(lab):
    for number in range(5):
        save(lab.scans / f"{number}.png", board())
    lab.label()
    lab.label("--shard-size", 2)
    shards = [json.loads(path.read_text()) for path in sorted(lab.out.glob("annotations*"))]
    assert [(len(s["images"]), len(s["annotations"])) for s in shards] == [(2, 4), (2, 4), (1, 2)]
    assert [len(table(path)) for path in sorted(lab.out.glob("parts*"))] == [4, 4, 2]
    lab.label()
    assert [path.name for path in lab.out.glob("annotations*")] == ["annotations.json"]


def test_other_peoples_work_is_not_overwritten(lab):
    save(lab.scans / "a.png", board())
    lab.out.mkdir()
    (lab.out / "annotations.json").write_text("a dataset")
    assert lab.label().status == 1
    assert files_in(lab.out) == {lab.out / "annotations.json": b"a dataset"}
    shutil.rmtree(lab.out)
    lab.label()
    (lab.out / "annotations.json").write_text("corrected")
    assert "annotations.edited-1.json" in lab.label().err
    assert (lab.out / "annotations.edited-1.json").read_text() == "corrected"
    assert lab.names == ["a.png"]


def test_a_second_job_is_refused(lab):
    save(lab.scans / "a.png", board())
    with locked(lab.out, lab.out / "index.sqlite"):
        result = lab.label()
    assert result.status == 1 and "another job" in result.err


def test_an_index_that_cannot_be_used_is_explained(lab):
    save(lab.scans / "a.png", board())
    lab.label()
    database = sqlite3.connect(lab.out / "index.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "format 99" in lab.label().err
    (lab.out / "index.sqlite").write_bytes(b"junk" * 500)
    assert "move it away" in lab.label().err
    (lab.out / "index.sqlite").unlink()
    assert lab.label().inferences == 1


@pytest.mark.parametrize(
    "options",
    [("--min-score", 50), ("--min-score", "nan"), ("--pixel-size", 87), ("--workers", 0)],
)
def test_senseless_options_are_wrong_usage(lab, options):
    assert lab.label(*options).status == 2
