import json

import pytest
from fake_model import board, save

from xray_detect.inference.archive.index import Query, open_index

MANIFEST = """image,pixel size,lot,serial
scans/a.png,87 um,2419,=cmd
scans/b.png,,2419,S2
scans/c.png,,2420,S3
"""


@pytest.fixture
def archive(lab, tmp_path):
    save(lab.scans / "a.png", board())
    save(lab.scans / "b.png", board(bga=False))
    save(lab.scans / "c.png", board() // 4)
    (tmp_path / "lots.csv").write_text(MANIFEST)
    assert lab.label("--manifest", tmp_path / "lots.csv").status == 0
    return lab


def test_search_finds_scans_by_what_they_hold(archive, cli):
    for options, found in [
        ((), "abc"),
        (("--class", "BGA"), "a"),
        (("--class", "bga", "--min-score", 0.2), "ac"),
        (("--where", "Lot=2419"), "ab"),
        (("--where", "lot=2419", "--where", "serial=s2", "--class", "resistor"), "b"),
        (("--where", "lot=' OR 1=1 --"), ""),
        (("--status", "no_parts"), "c"),
        (("--name", "%"), ""),
        (("2420",), "c"),
        (("bga",), "a"),
    ]:
        result = cli("search", archive.out, *options)
        assert (result.status, result.out.split()) == (0, [f"{n}.png" for n in found]), options
    assert cli("search", archive.out, "--counts").out == "resistor\t2\nbga\t1\n"
    found = json.loads(cli("search", archive.out, "--class", "bga", "--json").out)
    assert (found["lot"], found["parts"], found["pixel_size_mm"]) == (
        "2419",
        2,
        pytest.approx(0.087),
    )


def test_a_misspelt_name_or_a_wrong_folder_is_no_empty_answer(archive, cli):
    assert cli("search", archive.out, "--class", "bgaa").status == 2
    assert "lot, serial" in cli("search", archive.out, "--where", "batch=1").err
    assert cli("search", archive.scans).status == 1


def test_a_manifest_alone_names_the_inputs_and_new_cells_need_no_inference(archive, tmp_path):
    (tmp_path / "lots.csv").write_text(MANIFEST.replace("2420", "2500") + "scans/gone.png,,1,1\n")
    result = archive.label("--manifest", tmp_path / "lots.csv", inputs=[])
    assert (result.status, result.inferences) == (1, 0) and "gone.png" in result.err
    assert [image["lot"] for image in archive.coco["images"]] == ["2419", "2419", "2500"]
    assert "'=cmd" in (archive.out / "parts.csv").read_text(encoding="utf-8")


def test_a_manifest_may_name_scans_from_the_folder_given_but_must_name_some(archive, tmp_path):
    (tmp_path / "lots.csv").write_text("image,lot\nb.png,7\n")
    assert archive.label("--manifest", tmp_path / "lots.csv").status == 0
    assert archive.coco["images"][1]["lot"] == "7"
    (tmp_path / "lots.csv").write_text("image,lot\nother.png,7\n")
    result = archive.label("--manifest", tmp_path / "lots.csv")
    assert result.status == 1 and "lists none of the images" in result.err


def test_a_run_without_the_manifest_keeps_its_cells(archive):
    archive.label()
    assert [image["lot"] for image in archive.coco["images"]] == ["2419", "2419", "2420"]


def test_the_index_reads_in_pages_with_the_least_certain_first(archive):
    with open_index(archive.out) as index:
        assert (index.count(), index.count(Query(classes=("resistor",)))) == (3, 2)
        pages = [index.images(order="doubt", offset=offset, limit=2) for offset in (0, 2)]
        assert [[image.name for image in page] for page in pages] == [["c.png", "b.png"], ["a.png"]]
        (image,) = index.pages("a.png")
        assert image.path == archive.scans / "a.png"
        assert index.parts(image, 0.05).scores.tolist() == [0.8, 0.2, 1.0]
