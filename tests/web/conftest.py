import os
import shutil
import sys
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[1] / "archive"))  # for its fake model
sys.path.insert(0, str(Path(__file__).parents[1] / "painting"))  # for its scenes

from fake_model import fake_model, save
from inspected_folders import SOUND, UNSURE, VOIDED, record
from playwright.sync_api import expect, sync_playwright
from viewer_driver import Analyst
from viewer_scenes import kicad_text, plate

from dataset_gen.designs import read_design
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from xray_detect.inference.archive.job import Job, run_job
from xray_detect.web.server import Viewer

PATIENCE_MS = 60_000
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a viewer on a folder, and gives an HTTP client of it."""
    monkeypatch.setenv("XRAY_DETECT_CACHE", str(tmp_path / "cache"))
    model = fake_model(tmp_path / "diary.txt")
    monkeypatch.setattr("xray_detect.web.bring.model_at", lambda _: model)
    with ExitStack() as stack:

        def start(folder):
            viewer = Viewer(folder, port=0)
            thread = threading.Thread(target=viewer.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(viewer.stop)
            client = httpx.Client(base_url=viewer.url, trust_env=False, verify=False, timeout=120)
            client.viewer = viewer
            return stack.enter_context(client)

        yield start


@pytest.fixture(scope="session")
def labelled_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    save(folder / "scans/a.png", plate())
    save(folder / "scans/lot 2/b.png", plate(weak_level=130))
    save(folder / "scans/c.png", plate(weak_level=0))
    (folder / "scans/cut.png").write_bytes((folder / "scans/a.png").read_bytes()[:60])
    run_job(Job([folder / "scans"], folder / "out", workers=1), fake_model(folder / "diary.txt"))
    return folder


@pytest.fixture
def results(labelled_once, tmp_path):
    """The output of `label` on three scans and a broken file, which lie outside it."""
    return shutil.copytree(labelled_once / "out", tmp_path / "out")


@pytest.fixture(scope="session")
def designed(tmp_path_factory):
    """A KiCad file, and a simulated radiograph of it."""
    folder = tmp_path_factory.mktemp("designed")
    boards = (random_board(np.random.default_rng(seed), (36, 26), 0) for seed in range(100))
    drawn = next(
        board
        for board in boards
        if min(sum(p.side == side for p in board.components) for side in ("top", "bottom")) >= 15
    )
    capacitors = [part.ref for part in drawn.components if part.class_name == "capacitor"]
    values = dict.fromkeys(capacitors, "1uF") | dict(zip(capacitors, ("100nF", "0.1uF", "100n")))
    design = folder / "board.kicad_pcb"
    design.write_text(kicad_text(replace(drawn, loose_pads=()), values))
    board = read_design(design)
    shot = simulate(board, np.random.default_rng(1), px_per_mm=14)
    image = save(folder / "board.png", shot.pixels)
    return SimpleNamespace(design=design, image=image, board=board, shot=shot, caps=capacitors)


@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not executable:
        pytest.skip("the viewer's browser tests need `chromium` on PATH, or its path in CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def new_tab(browser, serve):
    """A script error, or a request to any other address, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 760})
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    own = ("http://127.0.0.1:", "blob:")
    context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    yield lambda: Analyst(context.new_page())
    context.close()
    assert not faults


@pytest.fixture
def analyst(new_tab):
    return new_tab()


@pytest.fixture
def inspected(tmp_path):
    """The output of `inspect` on a good, a doubtful and a failed scan, in ../scans."""
    for name, findings in (("a", SOUND[:2]), ("b", [UNSURE]), ("c", [VOIDED, UNSURE, *SOUND])):
        record(tmp_path / "out", save(tmp_path / f"scans/{name}.png", plate()), findings)
    return tmp_path / "out"
