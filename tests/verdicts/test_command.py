import csv
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile

from xray_detect.inspection.overrules import Overrule, Subject
from xray_detect.inspection.results import open_results
from xray_detect.web.items import Edit
from xray_detect.web.workspace import Workspace

pytestmark = pytest.mark.usefixtures("inspected")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_results_have_the_promised_form(inspect, scan, tmp_path):
    scan("lot 1/a.png", 40)
    result = inspect("--pixel-size", 0.05)
    image = result.images["lot 1/a.png"]
    assert (image["verdict"], image["width"], image["pixel_size_mm"]) == ("fail", 64, 0.05)
    promised = {"ref": "U1", "pin": "A3", "net": "+3V3<b>", "box": [10, 12, 30, 28], "kind": "void"}
    assert (promised | {"value": 40, "limit": 25}).items() <= image["findings"][0].items()
    assert [finding["verdict"] for finding in image["findings"]] == ["fail", "pass"]
    mask = cv2.imread(str(tmp_path / "out/voids/lot 1/a.png.png"), cv2.IMREAD_UNCHANGED)
    assert (mask.shape, np.bincount(mask.ravel())[1:].tolist()) == ((48, 64), [295, 25])
    assert "U1 pin A3: void 40% (limit 25%)" in result.out


@pytest.mark.parametrize(
    ("scans", "status", "verdict"),
    [
        ([(5, "")], 0, "pass"),
        ([(5, ""), (5, "hidden")], 4, "review"),
        ([(26, ""), (5, "hidden")], 3, "fail"),
        ([(26, ""), (5, "other board")], 1, "fail"),
        ([(5, "crash"), (5, "")], 1, "review"),
    ],
)
def test_exit_status(inspect, scan, scans, status, verdict):
    for number, each in enumerate(scans):
        scan(f"{number}.png", *each)
    result = inspect()
    assert (result.status, result.report["verdict"]) == (status, verdict)


def test_bad_inputs_are_named_and_the_rest_is_done(inspect, scan, tmp_path):
    scan("good.png"), scan("other.png", twist="other board")
    cut = scan("cut.png")
    cut.write_bytes(cut.read_bytes()[:900])
    result = inspect(inputs=(tmp_path / "in", tmp_path / "absent.png"))
    assert (result.status, list(result.images), len(result.report["refused"])) == (
        1,
        ["good.png"],
        3,
    )
    assert all(name in result.err for name in ("cut.png", "absent.png", "other.png: the design"))
    masks = sorted(path.name for path in (tmp_path / "out/voids").glob("*.png"))
    assert masks == ["good.png.png", "other.png.png"]


@pytest.mark.parametrize(
    "options", [["--watch", "."], ["--pixel-size", "87"], ["--min-normality", "50"], ["--report"]]
)
def test_wrong_usage(inspect, scan, options, tmp_path):
    scan("a.png")
    assert inspect(*options).status == 2
    assert not (tmp_path / "out").exists()


def test_each_page_has_its_verdict(inspect, scan, tmp_path):
    pages = [cv2.imread(str(scan("a.png", share)), cv2.IMREAD_GRAYSCALE) for share in (5, 50)]
    tifffile.imwrite(tmp_path / "stack.tif", np.array(pages), photometric="minisblack")
    images = inspect(inputs=[tmp_path / "stack.tif"]).report["images"]
    assert [(image["page"], image["verdict"]) for image in images] == [(0, "pass"), (1, "fail")]
    assert (tmp_path / "out/voids/stack.tif.page1.png").exists()


def test_the_page_and_the_tables(inspect, scan, tmp_path):
    for name, share in (("=1+1.png", 5), ("b.png", 30), ("c.png", 60)):
        scan(name, share)
    inspect()
    page = (tmp_path / "out/inspection.html").read_text(encoding="utf-8")
    assert page.index("c.png") < page.index("b.png") < page.index("=1+1.png")
    assert page.count("data:image/jpeg") == 4  # an overview and a crop for each that failed
    assert "+3V3&lt;b&gt;" in page
    assert "http" not in page
    rows = rows_of(tmp_path / "out/inspection.csv")
    assert (len(rows), rows[0]["file_name"], rows[-2]["net"]) == (6, "'=1+1.png", "'+3V3<b>")
    assert [row["verdict"] for row in rows_of(tmp_path / "out/boards.csv")] == [
        "pass",
        "fail",
        "fail",
    ]


def test_a_rerun_does_what_changed_and_leaves_nothing_stale(inspect, inspected, scan, tmp_path):
    scan("same.png", 1), scan("changed.png", 2)
    gone, spoilt = scan("gone.png", 3), scan("spoilt.png", 4)
    inspect()
    scan("changed.png", 40), gone.unlink(), spoilt.write_bytes(b"no picture")
    verdicts = {name: image["verdict"] for name, image in inspect().images.items()}
    assert (verdicts, inspected[4:]) == ({"changed.png": "fail", "same.png": "pass"}, [40])
    assert len(list((tmp_path / "out/voids").glob("*.png"))) == 2
    assert inspect(limits="all: {void_percent: 0.5}").images["same.png"]["verdict"] == "fail"
    assert not inspect("--design", tmp_path / "absent.kicad_pcb").report


def test_an_interrupted_run_keeps_what_it_finished(inspect, inspected, scan):
    scan("a.png", 1), scan("b.png", 2, "interrupt")
    assert inspect().status == 130
    partial = inspect("--report", inputs=())
    assert (list(partial.images), partial.report["verdict"]) == (["a.png"], "review")
    assert (inspect().status, inspected) == (0, [1, 2, 2])


def test_outputs_are_not_inputs_and_inputs_are_not_overwritten(cli, scan, tmp_path):
    folder = scan("a.png").parent
    for out in (folder, folder, folder / "results"):
        assert "Images: 1 pass" in cli("inspect", folder, "--out", out).out
    assert cli("inspect", folder / "voids", "--out", folder).status == 2
    own = scan("mine/voids/a.png.png")
    result = cli("inspect", folder / "a.png", "--out", own.parents[1])
    assert (result.status, "would be overwritten" in result.err) == (1, True)


def test_names_in_the_limits_that_match_nothing(inspect, scan):
    design = ("--design", scan("a.png", 40))
    assert "did you mean bga?" in inspect(limits="classes: {bgas: skip}").err
    assert "no part U2" in inspect(*design, limits="refs: {U2: skip}").err
    assert "no design is given" in inspect(limits="refs: {U2: skip}").report["warnings"][0]
    result = inspect(*design, limits="refs: {u1: skip, J*: skip}")
    assert (result.status, "J* matches no part" in result.err) == (0, True)
    assert [finding["ref"] for finding in result.images["a.png"]["findings"]] == ["C17"]


def test_the_viewer_opens_the_folder_and_its_overruling_is_reported(inspect, scan, tmp_path):
    path = scan("a.png", 40)
    finding = inspect().images["a.png"]["findings"][0]
    workspace = Workspace(tmp_path / "out")
    assert workspace.path_of("a.png") == path
    assert workspace.result(("a.png", 0)).labelling.parts.attributes[0] == {"ref": "U1"}
    with open_results(tmp_path / "out") as results:
        digest = results.status().latest.stamp.digest
    overrule = Overrule(
        id="1", digest=digest, subject=Subject(**finding), verdict="pass", note="via"
    )
    workspace.prepare_to_write()
    workspace.reviews.apply(("a.png", 0), Edit(revision=0, digest=digest, put=[overrule]))
    image = inspect("--report", inputs=()).images["a.png"]
    assert (image["verdict"], image["analyst_verdict"]) == ("fail", "pass")
    assert rows_of(tmp_path / "out/inspection.csv")[0]["analyst_note"] == "via"
    assert "Analyst:" in (tmp_path / "out/inspection.html").read_text(encoding="utf-8")


def test_the_command_starts_without_the_slow_libraries():
    code = """import sys, xray_detect.cli.inspect, xray_detect.inspection.inspector
print({"torch", "matplotlib", "sklearn"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
