"""How long a dropped one-megapixel image takes to show on the viewer's live page, in Chromium.

    python benchmarks/live.py [--image scan.png] [options of inspect, such as --design FILE]

The time runs from closing the file. Without `--image`, a board is simulated.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Page, sync_playwright
from viewer import MAIN, QUIET, viewing
from watch import one_megapixel

JUDGED = """name => document.getElementById("live-name").textContent === name
    && document.getElementById("banner").className !== "waiting" """
PICTURED = "() => document.querySelector('#image[aria-busy=false]')"


def delays_s(page: Page, pixels: np.ndarray, path: Path) -> tuple[float, float]:
    """Until the verdict shows, and until the picture does."""
    cv2.imwrite(str(path), pixels)
    dropped_s = time.perf_counter()
    page.wait_for_function(JUDGED, arg=path.name, polling=20)
    judged_s = time.perf_counter()
    if "ERROR" in page.locator("#banner").inner_text():
        sys.exit(page.locator("#live-reason").inner_text())
    page.wait_for_function(PICTURED, polling=20)
    return judged_s - dropped_s, time.perf_counter() - dropped_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path)
    parser.add_argument("--drops", type=int, default=6)
    arguments, options = parser.parse_known_args()
    pixels = one_megapixel(arguments.image)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, out = Path(scratch, "in"), Path(scratch, "out")
        folder.mkdir()
        executable = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        command = [sys.executable, "-c", MAIN, "inspect", "--watch", folder, "--out", out, *options]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as watcher:
            try:
                if not any(line.startswith("Watching") for line in watcher.stderr):
                    sys.exit("inspect --watch did not start with these options")
                with viewing(browser, out) as (page, url, _):
                    page.goto(f"{url}#live")
                    page.get_by_text("READY").wait_for()
                    paths = (folder / f"{number}.png" for number in range(arguments.drops))
                    delays = [delays_s(page, pixels, path) for path in paths]
            finally:
                watcher.terminate()
    for what, times in zip(("verdict", "picture"), zip(*delays)):
        print(f"{what}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
