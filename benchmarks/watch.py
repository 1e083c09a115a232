"""How long `inspect --watch` takes from a dropped one-megapixel image to its verdict.

    python benchmarks/watch.py [--against nothing golden] [--earlier 5000]
    python benchmarks/watch.py --design board.kicad_pcb --image scan.png --against design

The time runs from closing the file until the verdict can be read as the viewer reads it. With
`--earlier`, so many other files lie in the folder. Without `--image`, a board is simulated.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.radiograph import read_radiograph
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from dataset_gen.window import to_8_bit
from xray_detect.inspection.results import open_results

COMMAND = "import sys; from xray_detect.cli.main import main; sys.exit(main())"


def one_megapixel(image: Path | None) -> np.ndarray:
    if image:
        pixels = to_8_bit(read_radiograph(image).pixels)
    else:
        rng = np.random.default_rng(1)
        pixels = simulate(random_board(rng, (80, 60), bare_share=0), rng, px_per_mm=13).pixels
    zoom = (1e6 / pixels.size) ** 0.5
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def delays_s(pixels: np.ndarray, folder: Path, options: list, drops: int) -> list[float]:
    out, delays = folder / "out", []
    command = [sys.executable, "-c", COMMAND, "inspect", "--watch", folder, "--out", out, *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as watcher:
        try:
            said = []
            for line in watcher.stderr:
                if line.startswith("Watching"):
                    break
                said.append(line)
            else:
                sys.exit("".join(said))
            for number in range(drops):
                name, noise = (
                    f"{number}.png",
                    np.random.default_rng(number).normal(0, 2, pixels.shape),
                )
                cv2.imwrite(str(folder / name), (pixels + noise).clip(0, 255).astype(np.uint8))
                dropped_s, record = time.perf_counter(), None
                while record is None and watcher.poll() is None:
                    time.sleep(0.02)
                    with open_results(out) as results:
                        record = results.record(name)
                if record is None or record.verdict == "refused":
                    sys.exit(record.reason if record else watcher.stderr.read())
                delays.append(time.perf_counter() - dropped_s)
        finally:
            watcher.terminate()
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["nothing", "golden", "design"]
    parser.add_argument("--against", nargs="+", choices=kinds, default=kinds[:2])
    parser.add_argument("--design", type=Path)
    parser.add_argument("--image", type=Path)
    parser.add_argument("--drops", type=int, default=6)
    parser.add_argument("--earlier", type=int, default=0)
    arguments = parser.parse_args()
    pixels = one_megapixel(arguments.image)
    for kind in arguments.against:
        with tempfile.TemporaryDirectory() as scratch:
            folder, golden = Path(scratch, "in"), Path(scratch, "golden.png")
            folder.mkdir()
            cv2.imwrite(str(golden), pixels)
            for number in range(arguments.earlier):
                (folder / f"{number}.log").touch()
            options = {"golden": ["--golden", golden], "design": ["--design", arguments.design]}
            delays = delays_s(pixels, folder, options.get(kind, []), arguments.drops)
        print(
            f"against {kind}: first {delays[0]:.2f} s, median {statistics.median(delays):.2f} s,"
            f" slowest {max(delays):.2f} s"
        )


if __name__ == "__main__":
    main()
