"""Times the whole `label` command against its peers, on the same images and cores.

    python benchmarks/labelling.py ../shared/radiographs/ulx3s/images/plain.jpg --peers PYTHON

PYTHON is an interpreter that has ultralytics and sahi. They are AGPL, so keep them in an
environment of their own. Without it, only torchvision's detector is compared.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

COMMAND = [sys.executable, "-c", "from xray_detect.cli.main import main; exit(main())"]
# name, side in px, images, the share of each image that shows the board
SETS = [
    ("1 MP crowded", 1024, 100, 1.0),
    ("1 MP sparse", 1024, 100, 0.1),
    ("0.3 MP crowded", 548, 100, 1.0),
    ("25 MP crowded", 5000, 4, 1.0),
    ("25 MP sparse", 5000, 4, 0.1),
    ("1 MP, one image", 1024, 1, 1.0),
]


def board_only(radiograph: Path) -> np.ndarray:
    """The picture without the bright air around the board."""
    pixels = cv2.imread(str(radiograph), cv2.IMREAD_GRAYSCALE)
    dark = pixels < 230
    return pixels[dark.mean(axis=1) > 0.5][:, dark.mean(axis=0) > 0.5]


def write_crops(board: np.ndarray, folder: Path, side: int, count: int, share: float) -> None:
    folder.mkdir()
    rng = np.random.default_rng(0)
    mosaic = np.tile(board, (side // board.shape[0] + 2, side // board.shape[1] + 2))
    shown = int(side * share**0.5)
    for number in range(count):
        y, x = rng.integers(board.shape)
        crop = np.full((side, side), 250, np.uint8)
        crop[:shown, :shown] = np.rot90(mosaic[y : y + shown, x : x + shown], number)
        cv2.imwrite(str(folder / f"{number:03}.jpg"), crop, (cv2.IMWRITE_JPEG_QUALITY, 92))


def our_ms(folder: Path, out: Path) -> tuple[float, float]:
    """Milliseconds and parts for each image."""
    started = time.perf_counter()
    subprocess.run([*COMMAND, "label", folder, "--out", out], check=True, capture_output=True)
    took = time.perf_counter() - started
    coco = json.loads((out / "annotations.json").read_text())
    return 1000 * took / len(coco["images"]), len(coco["annotations"]) / len(coco["images"])


def peer_ms(python: str, peer: str, folder: Path) -> float:
    script = Path(__file__).resolve().with_name("peers.py")
    output = subprocess.check_output([python, script, peer, folder], cwd=folder.parent, text=True)
    return float(output.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("radiograph", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    board = board_only(arguments.radiograph)
    peers = {"faster-rcnn": sys.executable}
    if arguments.peers:
        peers |= dict.fromkeys(("yolo-sahi", "yolo-openvino"), arguments.peers)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(SETS))]
        for folder, (_, *shape) in zip(folders, SETS):
            write_crops(board, folder, *shape)
        our_ms(folders[-1], Path(scratch, "warm-up"))
        ours = [our_ms(folder, folder.with_suffix(".out")) for folder in folders]
        for (name, *_), (ms, parts) in zip(SETS, ours):
            print(f"{name:18} {ms:7.0f} ms an image, {parts:.0f} parts")
        for peer, python in peers.items():
            ms = peer_ms(python, peer, folders[0])
            print(f"{peer:18} {ms:7.0f} ms an image: we are {ms / ours[0][0]:.1f} times as fast")


if __name__ == "__main__":
    main()
