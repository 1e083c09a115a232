"""A model whose right answers are known: bright rectangles are parts, and grey level is score.

Run as a script, it is `xray-detect` with this model, for tests that need a process to kill.
"""

import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from dataset_gen.detections import Detections
from xray_detect.inference.archive.messages import Model
from xray_detect.inference.labelling import Labelling

# Image widths that make it misbehave.
HANGS, CRASHES, RAISES, UNSUITABLE, DIES_ONCE = 101, 102, 103, 104, 105


class FakeLabeller:
    def __init__(self, diary, delay_s, threads):
        self.diary, self.delay_s = diary, delay_s

    def label(self, radiograph, min_score=None):
        pixels = radiograph.pixels
        width = pixels.shape[1]
        with self.diary.open("a") as diary:
            diary.write(f"{os.getpid()}\n")
        time.sleep(600 if width == HANGS else self.delay_s)
        death_mark = self.diary.with_suffix(".died")
        if width == CRASHES or (width == DIES_ONCE and not death_mark.exists()):
            death_mark.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        if width == RAISES:
            raise ZeroDivisionError("a bug")
        if width == UNSUITABLE:
            return Labelling(Detections.of(), unsuitable_reason="a photograph")
        found = cv2.connectedComponentsWithStats((pixels > 0).astype(np.uint8))[2][1:]
        parts = Detections.of(
            [(x, y, x + w, y + h) for x, y, w, h, _ in found],
            ["bga" if w == h else "resistor" for _, _, w, h, _ in found],
            [pixels[y, x] / 250 for x, y, *_ in found],
        )
        labelling = Labelling(parts, radiograph.pixel_size_mm, radiograph.pixel_size_source)
        return labelling.above(min_score)


def fake_model(diary, fingerprint="first", delay_s=0.0):
    build = partial(FakeLabeller, diary, delay_s)
    return Model(build, fingerprint, {"resistor": 3, "bga": 7}, min_score=0.5)


def board(shift=0, width=64, bga=True):
    """A resistor of score 0.8 at (4 + shift, 4), one of 0.2, and a BGA of 1."""
    pixels = np.zeros((48, width), np.uint8)
    pixels[4:8, 4 + shift : 12 + shift] = 200
    pixels[12:16, 4:12] = 50
    pixels[20:40, 30:50] = 250 * bga
    return pixels


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1])
    return path


if __name__ == "__main__":
    from xray_detect.cli import label, main

    label.model_at = lambda *_: fake_model(Path(sys.argv[1]), delay_s=0.01)
    sys.exit(main.main(sys.argv[2:]))
