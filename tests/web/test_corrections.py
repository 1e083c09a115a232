"""Corrections: storing them, laying them over new labels, and exporting them."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import tifffile
from fake_model import fake_model, save
from hypothesis import given
from hypothesis import strategies as st
from viewer_scenes import BGA, RESISTOR, WEAK_RESISTOR, plate

from dataset_gen.coco import read_coco
from dataset_gen.detections import Detections
from dataset_gen.radiograph import read_radiograph
from xray_detect.inference.archive.job import Job, run_job
from xray_detect.web.merge import merged


class Editor:
    def __init__(self, server, name, page=0):
        self.server, self.key = server, {"name": name, "page": page}
        self.sheet = server.get("api/scan", params=self.key).json()
        self.parts = {
            tuple(item["box_xyxy_px"]): item
            for item in self.sheet["items"]
            if item["kind"] == "part"
        }

    def put(self, *items):
        edit = {"revision": self.sheet["revision"], "digest": self.sheet["pixels"]["digest"]}
        return self.server.post("api/scan/edits", params=self.key, json=edit | {"put": items})

    def review(self, *boxes):
        reviewed = {"kind": "reviewed", "digest": self.sheet["pixels"]["digest"]}
        self.put(reviewed, *(self.parts[box] | {"state": "accepted"} for box in boxes))


def test_corrections_outlive_a_run_with_another_model(serve, results, labelled_once, tmp_path):
    server = serve(results)
    editor = Editor(server, "a.png")
    before = (results / "index.sqlite").read_bytes()
    editor.put(
        editor.parts[WEAK_RESISTOR] | {"state": "deleted"},
        editor.parts[BGA] | {"state": "corrected", "class_name": "qfn"},
        {"kind": "note", "id": "n", "start_px": [0, 0], "end_px": [0, 0], "text": "Head in pillow"},
    )
    assert (results / "index.sqlite").read_bytes() == before
    model = fake_model(tmp_path / "diary.txt", "second")
    run_job(Job([labelled_once / "scans"], results, workers=1), model)
    with closing(sqlite3.connect(results / "index.sqlite")) as index, index:
        index.execute("UPDATE parts SET x0 = x0 + 2")  # the new model's boxes differ a little

    parts = Editor(server, "a.png").parts
    assert len(parts) == 4
    assert (parts[WEAK_RESISTOR]["state"], parts[BGA]["class_name"]) == ("deleted", "qfn")
    assert parts[(42, *RESISTOR[1:])]["state"] == "proposed"
    for text in ("pillow", "QFN"):
        assert [card["name"] for card in server.get(f"api/scans?text={text}").json()] == ["a.png"]


@given(st.integers(0, 450), st.integers(0, 2**32 - 1))
def test_each_correction_replaces_exactly_its_own_part(count, seed):
    rng = np.random.default_rng(seed)
    corners = np.stack(np.divmod(rng.permutation(900)[:count], 30), axis=1) * 30.0
    boxes = np.hstack([corners, corners + 20])
    old = merged(Detections.of(boxes, ["sot"] * count), [])
    corrections = [
        part.model_copy(update={"state": "corrected", "box_xyxy_px": (-9, -9, -1, -1)})
        for part in old[::2]
    ]
    new_boxes = boxes + rng.uniform(-2, 2, boxes.shape)
    proposals = Detections.of(
        new_boxes, ["sot"] * count, attributes=[{"ref": f"Q{n}"} for n in range(count)]
    )
    result = merged(proposals[rng.permutation(count)], corrections)
    assert len(result) == count
    assert {part.attributes["ref"]: part.state for part in result} == {
        f"Q{n}": "proposed" if n % 2 else "corrected" for n in range(count)
    }


def test_a_deletion_hides_the_sure_detection_and_not_its_faint_twin():
    (old,) = merged(Detections.of([(0, 0, 20, 20)], ["led"], [0.9]), [])
    new = Detections.of([(0, 0, 20, 20), (1, 1, 22, 22)], ["led", "led"], [0.06, 0.9])
    left = merged(new, [old.model_copy(update={"state": "deleted"})])[1:]
    assert [part.score for part in left] == [0.06]


def test_of_simultaneous_edits_one_is_stored(serve, results):
    editor = Editor(serve(results), "a.png")
    edits = [editor.parts[BGA] | {"state": "corrected", "class_name": name} for name in "abcdef"]
    with ThreadPoolExecutor(6) as pool:
        statuses = [answer.status_code for answer in pool.map(editor.put, edits)]
    assert sorted(statuses) == [200, 409, 409, 409, 409, 409]
    stored = Editor(editor.server, "a.png").parts[BGA]["class_name"]
    assert stored == "abcdef"[statuses.index(200)]


@pytest.mark.parametrize("fault", [{"box_xyxy_px": [9, 9, 1, 1]}, {"class_name": ""}, {"kind": ""}])
def test_a_faulty_edit_stores_nothing(serve, results, fault):
    editor = Editor(serve(results), "a.png")
    good, bad = (editor.parts[box] | {"state": "deleted"} for box in (BGA, RESISTOR))
    assert editor.put(good, bad | fault).status_code == 422
    assert Editor(editor.server, "a.png").sheet == editor.sheet


def test_only_reviewed_and_unchanged_pages_are_exported(serve, cli, tmp_path):
    scans, out = tmp_path / "s", tmp_path / "set"
    for name in ("replaced.png", "half done.png"):
        save(scans / name, plate())
    tifffile.imwrite(scans / "stack.tif", np.stack([plate(0), plate()]))
    server = serve(scans)
    assert "No scan is marked as reviewed" in cli("view", scans, "--export", out).err
    for name, page in (
        ("replaced.png", 0),
        ("half done.png", 0),
        ("stack.tif", 1),
        ("stack.tif", 0),
    ):
        server.post("api/scan/labels", params={"name": name, "page": page}, json={})
    Editor(server, "replaced.png").review(BGA)
    Editor(server, "stack.tif", 1).review(BGA, WEAK_RESISTOR)
    half_done = Editor(server, "half done.png")
    half_done.put(half_done.parts[BGA] | {"state": "accepted"})
    save(scans / "replaced.png", plate()[::-1])
    assert len(Editor(server, "replaced.png").sheet["warnings"]) == 2

    result = cli("view", scans, "--export", out)
    assert result.status == 1 and "replaced.png: the file has changed" in result.err
    dataset = read_coco(out)
    (image,) = dataset.images
    assert sorted(map(tuple, image.parts.boxes_xyxy_px)) == [WEAK_RESISTOR, BGA]
    assert np.array_equal(read_radiograph(dataset.path_of(image)).pixels, plate())
    assert "already holds something" in cli("view", scans, "--export", out).err
