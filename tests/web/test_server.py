"""What is served, and to whom."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import uuid

import httpx
import numpy as np
import pytest
import tifffile
from fake_model import save
from viewer_scenes import plate

from dataset_gen.scans import find_scans
from xray_detect.web import cache, pyramid


def names(server, **query):
    return [card["name"] for card in server.get("api/scans", params=query).json()]


def wait_for_the_cache():
    pyramid._SAVER.submit(int).result()


def coco(folder, images, annotations=()):
    folder.mkdir(exist_ok=True)
    entries = [{"id": n, "width": 400, "height": 300} | image for n, image in enumerate(images)]
    content = {
        "categories": [{"id": 0, "name": "via"}],
        "images": entries,
        "annotations": list(annotations),
    }
    (folder / "annotations.json").write_text(json.dumps(content))
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_on_loopback_until_interrupted(results):
    main = "import sys; from xray_detect.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", main, "view", results, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            page = httpx.get(url, trust_env=False, timeout=60)
        finally:
            process.send_signal(signal.SIGINT)
    assert url.startswith("http://127.0.0.1:") and process.returncode == 0
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert not (results / "xray-review").exists()


def test_the_command_names_what_is_wrong(cli, tmp_path):
    assert "no such folder" in cli("view", tmp_path / "missing").err
    assert cli("view", tmp_path, "--port", 70000).status == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli("view", tmp_path, "--port", taken.getsockname()[1]).err
    (tmp_path / "annotations.json").write_text("{}")
    assert "not a COCO dataset" in cli("view", tmp_path).err


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_foreign_requests_are_refused(serve, results, headers):
    server = serve(results)
    assert server.get("api/scans").status_code == 200
    assert server.get("api/scans", headers=headers).status_code == 403
    assert server.post("api/datasets", headers=headers).status_code == 403


def test_nothing_outside_the_folder_is_served(serve, tmp_path):
    outside = save(tmp_path / "outside.png", plate())
    save(tmp_path / "plain/inside.png", plate())
    ways_out = ["../outside.png", str(outside), "dropped-in/../../../outside.png"]
    if sys.platform != "win32":
        (tmp_path / "plain/link.png").symlink_to(outside)
        ways_out.append("link.png")
    plain = serve(tmp_path / "plain")
    dataset = serve(coco(tmp_path / "set", [{"file_name": "a.png", "path": str(outside)}]))
    assert plain.get("api/scan/thumbnail?name=inside.png").status_code == 200
    for server, name in [*((plain, name) for name in ways_out), (dataset, "a.png")]:
        for route in ("scan", "scan/thumbnail", "scan/tile"):
            query = {"name": name, "level": 0, "column": 0, "row": 0}
            assert "outside the folder" in server.get(f"api/{route}", params=query).text
    assert plain.get("%2e%2e/server.py").status_code == 404


@pytest.mark.parametrize("number_type", ["uint8", ">u2", "int16", "float32"])
def test_tiles_hold_the_files_own_values(serve, tmp_path, monkeypatch, number_type):
    monkeypatch.setattr(pyramid, "_STORED_FROM_PIXELS", 0)
    pixels = np.random.default_rng(0).uniform(0, 30000, (601, 1030)).astype(int).astype(number_type)
    (tmp_path / "s").mkdir()
    tifffile.imwrite(tmp_path / "s/a.tif", pixels)
    server = serve(tmp_path / "s")
    facts = server.get("api/scan?name=a.tif").json()["pixels"]
    wait_for_the_cache()

    def tile(level, column, row):
        return server.get(f"api/scan/tile?name=a.tif&level={level}&column={column}&row={row}")

    corner = np.frombuffer(tile(0, 2, 1).content, facts["number_type"])
    assert np.array_equal(corner, pixels[512:, 1024:].ravel())
    half = np.frombuffer(tile(1, 0, 0).content, facts["number_type"]).reshape(301, 512)
    assert half[299, 511] == pytest.approx(pixels[598:600, 1022:1024].mean(), abs=0.5)
    assert tile(0, 3, 0).status_code == tile(-1, 0, 0).status_code == 422


def test_the_cache_keeps_to_its_budget(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(pyramid, "_STORED_FROM_PIXELS", 0)
    monkeypatch.setattr(cache, "_BUDGET_BYTES", 2.5 * plate().nbytes)
    server = serve(save(tmp_path / "s/0.png", plate()).parent)
    for number in range(4):
        save(tmp_path / f"s/{number}.png", plate())
        assert server.get(f"api/scan?name={number}.png").status_code == 200
        wait_for_the_cache()
    assert len(list((tmp_path / "cache").rglob("*.npy"))) == 2


def test_a_dataset_is_searched_and_follows_its_file(serve, tmp_path):
    images = [{"file_name": f"{number:03}.png"} for number in range(150)]
    part = {"image_id": 7, "category_id": 0, "bbox": [1, 2, 3, 4], "attributes": {"ref": "U7"}}
    server = serve(coco(tmp_path / "set", images, [part]))
    save(tmp_path / "set/images/007.png", plate())
    assert names(server, offset=60, limit=10) == [f"{number:03}.png" for number in range(60, 70)]
    assert names(server, text="u7") == ["007.png"]
    (item,) = server.get("api/scan?name=007.png").json()["items"]
    assert (item["box_xyxy_px"], item["class_name"], item["score"]) == ([1, 2, 4, 6], "via", None)
    assert "No such file" in server.get("api/scan?name=008.png").text
    coco(tmp_path / "set", images[:2])
    assert names(server) == ["000.png", "001.png"]


def test_the_output_of_annotate_shows_its_pads(serve, cli, designed, tmp_path):
    out = tmp_path / "set"
    assert cli("annotate", designed.image, "--design", designed.design, "--out", out).status == 0
    server = serve(out)
    pads = server.get("api/scan/pads?name=board.png").json()["pads"]
    part = designed.board.components[0]
    true_px = designed.shot.mm_to_px[part.side] @ (part.pads[0].x_mm, part.pads[0].y_mm, 1)
    (pad,) = (pad for pad in pads if (pad["ref"], pad["name"]) == (part.ref, "1"))
    assert np.mean(pad["outline"], axis=0) == pytest.approx(true_px[:2], abs=1)
    assert [design["title"] for design in server.get("api/designs").json()] == ["board.kicad_pcb"]


def test_dropped_files_overwrite_nothing_and_move_with_the_folder(serve, tmp_path):
    first, second = (save(tmp_path / f"{n}.png", plate(n)).read_bytes() for n in (150, 0))
    server = serve(save(tmp_path / "s/own.png", plate()).parent)
    batch = f"api/drops/{uuid.uuid4()}"

    def drop(name, content):
        return server.post(f"{batch}/files", params={"name": name}, content=content).json()["scan"]

    assert drop("../../a.png", first) == drop("a.png", first) == "dropped-in/a.png"
    assert drop("C:\\scans\\a.png", second) == "dropped-in/a (2).png"
    assert drop("notes.kicad_pcb", b"(kicad_pcb (version") is None
    assert server.post(f"{batch}/design").text.startswith("notes.kicad_pcb: ")
    assert server.get("api/designs").json() == []
    assert server.post("api/scan/labels?name=dropped-in/a.png", json={}).status_code == 200
    assert [scan.name for scan in find_scans([tmp_path / "s"])] == ["own.png"]

    moved = serve(shutil.move(tmp_path / "s", tmp_path / "moved"))
    assert names(moved) == ["dropped-in/a (2).png", "dropped-in/a.png", "own.png"]
    assert names(moved, text="bga") == ["dropped-in/a.png"]
    assert len(moved.get("api/scan?name=dropped-in/a.png").json()["items"]) == 4
