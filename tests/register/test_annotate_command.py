import json
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tifffile
from pycocotools.coco import COCO

from dataset_gen.coco import read_coco
from dataset_gen.designs import read_design
from dataset_gen.geometry import box_ious, transform
from dataset_gen.radiograph import read_radiograph
from dataset_gen.simulate.scene import simulate


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A placement table of scattered chips, and a radiograph of its board."""
    folder = tmp_path_factory.mktemp("lab")
    rng = np.random.default_rng(0)
    places = (np.mgrid[:7, :5].reshape(2, -1).T * 4 + rng.uniform(-1, 1, (35, 2))).round(2)
    rows = [
        f"C{n},100nF,C_0805_2012Metric,{x},{y},{rng.choice([0, 90])},top\n"
        for n, (x, y) in enumerate(places.tolist(), 1)
    ]
    (folder / "chips.csv").write_text("Ref,Val,Package,PosX,PosY,Rot,Side\n" + "".join(rows))
    shot = simulate(read_design(folder / "chips.csv"), np.random.default_rng(1), 12, mirrored=True)
    (folder / "scans/lot 1").mkdir(parents=True)
    cv2.imwrite(str(folder / "scans/lot 1/a.png"), shot.pixels)
    return folder, shot


@pytest.fixture
def lab(originals, tmp_path, cli):
    folder, shot = originals
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    scans, design, out = tmp_path / "scans", tmp_path / "chips.csv", tmp_path / "out"

    def annotate(*options, images=scans, out=out):
        return cli("annotate", images, "--design", design, "--out", out, *options)

    return SimpleNamespace(scans=scans, design=design, out=out, shot=shot, annotate=annotate)


def test_the_dataset_is_exact_and_stands_alone(lab):
    assert lab.annotate().status == 0
    original = (lab.scans / "lot 1/a.png").read_bytes()
    shutil.rmtree(lab.scans)
    dataset = read_coco(lab.out)
    (image,) = dataset.images
    assert image.file_name == "lot 1/a.png"
    assert dataset.path_of(image).read_bytes() == original
    assert (lab.out / "overlays/lot 1/a.png.jpg").is_file()
    assert image.extras["pixel_size_mm"] == pytest.approx(1 / 12, rel=0.005)
    assert 0.5 < image.extras["confidence"] <= 1
    assert box_ious(image.parts.boxes_xyxy_px, lab.shot.parts.boxes_xyxy_px).diagonal().min() > 0.85
    first = COCO(lab.out / "annotations.json").anns[1]["attributes"]
    assert first == {"ref": "C1", "value": "100nF", "footprint": "C_0805_2012Metric", "side": "top"}


def test_bad_files_are_named_and_the_rest_is_done(lab):
    (lab.scans / "cut.png").write_bytes((lab.scans / "lot 1/a.png").read_bytes()[:300])
    cv2.imwrite(str(lab.scans / "blank.png"), np.zeros((60, 60), np.uint8))
    result = lab.annotate()
    assert result.status == 1
    assert "cut.png" in result.err
    assert "blank.png: the design chips does not match" in result.err
    assert [image.file_name for image in read_coco(lab.out).images] == ["lot 1/a.png"]
    assert not (lab.out / "images/blank.png").exists()


def test_when_all_is_refused_nothing_is_written(lab):
    cv2.imwrite(str(lab.scans / "lot 1/a.png"), np.zeros((60, 60), np.uint8))
    assert lab.annotate().status == 1
    assert not lab.out.exists()


def test_a_second_run_skips_its_own_output_and_keeps_corrections(lab):
    out = lab.scans / "dataset"
    assert [lab.annotate(out=out).status for _ in range(2)] == [0, 0]
    coco = json.loads((out / "annotations.json").read_text())
    assert len(coco["images"]) == 1
    corrected = json.dumps(coco | {"annotations": coco["annotations"][1:]})
    (out / "annotations.json").write_text(corrected)
    assert lab.annotate(out=out).status == 2
    assert (out / "annotations.json").read_text() == corrected


def test_an_image_in_the_output_folder_is_never_replaced(lab):
    (lab.out / "images/lot 1").mkdir(parents=True)
    (lab.out / "images/lot 1/a.png").write_text("mine")
    result = lab.annotate()
    assert result.status == 1
    assert "another image is already at" in result.err
    assert (lab.out / "images/lot 1/a.png").read_text() == "mine"


def test_each_page_becomes_an_image_at_full_depth(lab, tmp_path):
    pages = np.stack([lab.shot.pixels, lab.shot.pixels[::-1]]).astype(np.uint16) * 200
    tifffile.imwrite(tmp_path / "stack.tif", pages, photometric="minisblack")
    assert lab.annotate(images=tmp_path / "stack.tif").status == 0
    dataset = read_coco(lab.out)
    stored = [read_radiograph(dataset.path_of(image)).pixels for image in dataset.images]
    assert np.array_equal(stored, pages)


def test_a_manifest_brings_designs_fields_and_point_pairs(cli, lab, tmp_path):
    centres = {part.ref: part.centre_mm for part in read_design(lab.design).components}
    clicks = {ref: transform(lab.shot.mm_to_px["top"], centres[ref]) for ref in ("C1", "C5", "C33")}
    points = ";".join(f"{ref}={x:.0f},{y:.0f}" for ref, (x, y) in clicks.items())
    for name in "bc":
        shutil.copy(lab.scans / "lot 1/a.png", lab.scans / f"{name}.png")
    (tmp_path / "manifest.csv").write_text(
        "image,design,pixel size,serial,lot,points\n"
        "scans/lot 1/a.png,chips.csv,0.2,S1,L7,\n"
        f'scans/b.png,chips.csv,,S2,L7,"{points}"\n'
        "scans/c.png,lost.brd,,S3,L8,\n"
    )
    result = cli("annotate", "--manifest", tmp_path / "manifest.csv", "--out", lab.out)
    assert result.status == 1
    assert "lost.brd" in result.err
    assert "was given as 0.2 mm" in result.err
    images = read_coco(lab.out).images
    assert [(i.extras["board"], i.extras["lot"], len(i.parts)) for i in images] == [
        ("S1", "L7", 35),
        ("S2", "L7", 35),
    ]


@pytest.mark.parametrize(
    "options", [("--pixel-size", "87"), ("--pixel-size", "nan"), ("--points", "C1=1,2")]
)
def test_wrong_usage(lab, options):
    assert lab.annotate(*options).status == 2


def test_a_design_is_needed(cli, lab):
    assert cli("annotate", lab.scans, "--out", lab.out).status == 2
