import pytest

from dataset_gen.errors import InputError
from dataset_gen.manifest import ManifestRow, read_manifest

CLEAN = "image,design,pixel_size_mm,serial\nscans/a 1.png,main.brd,0.087,007\nscans/b.png,,,\n"


def read(folder, content):
    path = folder / "manifest.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manifest(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("0.087", "0,087"),
        CLEAN.replace("scans/", "scans\\"),
        CLEAN.replace("0.087", "87 \xb5m"),
        "Scans of May,,,\n,,,\n" + CLEAN + ",,,\n",
        "File name,Design,Pixel size (um), Serial\nscans/a 1.png,main.brd,87,007\nscans/b.png\n",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [
        ManifestRow(
            tmp_path / "scans/a 1.png",
            tmp_path / "main.brd",
            pytest.approx(0.087),
            {"serial": "007"},
        ),
        ManifestRow(tmp_path / "scans/b.png"),
    ]


def test_one_column_is_enough(tmp_path):
    assert read(tmp_path, "image\na 1.png\n") == [ManifestRow(tmp_path / "a 1.png")]


def test_columns_cannot_displace_the_fields_of_a_dataset(tmp_path):
    (row,) = read(tmp_path, "image,ID,path\na.png,4,left\n")
    assert row.columns == {"manifest_id": "4", "manifest_path": "left"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column is headed 'image'"),
        ("image,design\n", "lists no image"),
        ("image,lot,Lot\na.png,1,2\n", "two columns are headed 'lot'"),
        (CLEAN.replace("0.087", "87"), "line 2: '87' is not a pixel size"),
        (CLEAN.replace("0.087", "0,087"), "line 2: more cells than headings"),
        (CLEAN + ",main.brd,,\n", "line 4: no image"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
