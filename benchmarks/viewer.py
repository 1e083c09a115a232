"""Times the viewer in headless Chromium, with no GPU: a huge scan, and a large folder.

Usage: python benchmarks/viewer.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import tifffile
from playwright.sync_api import Browser, Page, sync_playwright

from dataset_gen.coco import ANNOTATIONS_NAME, CocoImage, numbered, write_coco
from dataset_gen.detections import Detections
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import Simulated, simulate
from dataset_gen.taxonomy import CLASS_NAMES

SIDE_PX, PART_COUNT = 10_000, 5_000
PARTS_PER_RESULT = 20
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
MAIN = "import sys; from xray_detect.cli.main import main; sys.exit(main())"
# Resolves with the page's age in seconds at the first frame after the selector matches.
SHOWN = """selector => new Promise(done => {
    const look = () => requestAnimationFrame(
        document.querySelector(selector) ? () => done(performance.now() / 1000) : look);
    look();
})"""
# Moves the pressed pointer 12 pixels in each frame, and resolves with the frames' lengths in ms.
PAN = """async ([x, y]) => {
    const canvas = document.getElementById("image"), lengths = [];
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 1; frame <= 120; frame++) {
        const [clientX, clientY] = [x + 12 * (60 - Math.abs(60 - frame)), y + frame];
        canvas.dispatchEvent(new PointerEvent("pointermove", {clientX, clientY}));
        const now = await new Promise(requestAnimationFrame);
        lengths.push(now - last);
        last = now;
    }
    return lengths;
}"""


def write_panel(folder: Path, shot: Simulated) -> None:
    """Copies of one board, as a 16-bit TIFF."""
    height, width = shot.pixels.shape
    rows, columns = SIDE_PX // height + 1, SIDE_PX // width + 1
    pixels = np.tile(shot.pixels * np.uint16(257), (rows, columns))[:SIDE_PX, :SIDE_PX]
    folder.mkdir(parents=True)
    tifffile.imwrite(folder / "panel.tif", pixels)
    shifts = (np.array([x * width, y * height] * 2) for y, x in np.ndindex(rows, columns))
    copies = [shot.parts.with_boxes(shot.parts.boxes_xyxy_px + shift) for shift in shifts]
    parts = Detections.joined(copies).clipped((0, 0, SIDE_PX, SIDE_PX))
    parts = parts[np.random.default_rng(0).choice(len(parts), PART_COUNT, replace=False)]
    image = CocoImage("panel.tif", SIDE_PX, SIDE_PX, parts, {"pixel_size_mm": 1 / shot.px_per_mm})
    write_coco(folder / ANNOTATIONS_NAME, numbered(CLASS_NAMES), [image])


def write_results(folder: Path, shot: Simulated, count: int) -> None:
    folder.mkdir(parents=True)
    small = cv2.resize(shot.pixels, (64, 48), interpolation=cv2.INTER_AREA)
    png, parts = cv2.imencode(".png", small)[1].tobytes(), shot.parts[:PARTS_PER_RESULT]
    images = [CocoImage(f"{number:05}.png", 64, 48, parts) for number in range(count)]
    for image in images:
        (folder / image.file_name).write_bytes(png)
    write_coco(folder / ANNOTATIONS_NAME, numbered(CLASS_NAMES), images)


@contextmanager
def viewing(browser: Browser, folder: Path) -> Iterator[tuple[Page, str, float]]:
    """A new server and a new tab. Also gives the address, and the seconds that starting took."""
    command = [sys.executable, "-c", MAIN, "view", str(folder), "--port", "0", "--no-browser"]
    started_s = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(command, text=True, **pipes) as server,
        browser.new_context(viewport={"width": 1600, "height": 900}) as context,
    ):
        try:
            url = server.stdout.readline().strip()
            took_s = time.perf_counter() - started_s
            yield context.new_page(), url, took_s
        finally:
            server.terminate()


def seconds_until(page: Page, url: str, selector: str) -> float:
    page.goto(url, wait_until="commit")
    return page.evaluate(SHOWN, selector)


def print_panning(page: Page) -> None:
    for _ in range(3):
        page.mouse.move(400, 400)
        page.mouse.down()
        lengths_ms = page.evaluate(PAN, [400, 400])
        page.mouse.up()
        print(
            f"  panning at {page.locator('#zoom').inner_text()}: frames of"
            f" {statistics.median(lengths_ms):.0f} ms, the longest {max(lengths_ms):.0f} ms"
        )
        for _ in range(3):
            page.keyboard.press("+")


def main() -> None:
    rng = np.random.default_rng(3)
    shot = simulate(random_board(rng, (50, 40), bare_share=0), rng, px_per_mm=16)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        os.environ["XRAY_DETECT_CACHE"] = str(folder / "cache")
        executable = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        write_panel(folder / "panel", shot)
        for when in ("the first time", "later"):
            with viewing(browser, folder / "panel") as (page, url, _):
                shown_s = seconds_until(page, f"{url}#scan=panel.tif", "#image[aria-busy=false]")
                print(f"100 megapixels and {PART_COUNT:,} parts, {when}: shown in {shown_s:.2f} s")
                if when == "later":
                    print_panning(page)
        for count in (10, 10_000):
            write_results(folder / str(count), shot, count)
            for when in ("indexing a COCO file", "indexed"):
                with viewing(browser, folder / str(count)) as (page, url, start_s):
                    shown_s = seconds_until(page, url, ".card img")
                print(f"{count:,} results, {when}: start {start_s:.2f} s, page {shown_s:.2f} s")


if __name__ == "__main__":
    main()
