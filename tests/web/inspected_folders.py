"""Folders as `inspect` writes them, with findings that the test chooses."""

import cv2
import numpy as np
from viewer_scenes import BGA, RESISTOR

from dataset_gen.scans import scan_of_file
from xray_detect.inference.archive.stamp import Stamp
from xray_detect.inspection.findings import Finding, Inspection
from xray_detect.inspection.recorder import JudgedPage, open_recorder

VOID_AT = (290, 190)
VOIDED = Finding("void", "fail", BGA, 31.0, 25.0, "%", "U1", "A3", "GND", confidence=0.93)
UNSURE = Finding("offset", "review", RESISTOR, ref="R1", reason="<b>under a shield</b>")
SOUND = [Finding("void", "pass", BGA, 2.0, 25.0, "%", "U1", f"B{n}", "VCC") for n in range(2000)]


def record(out, path, *pages, watched=None):
    """Each page is a list of findings, worst first, or the reason for a refusal."""
    mask = np.zeros((300, 400), np.uint8)
    cv2.circle(mask, VOID_AT, 20, 2, -1)
    png = cv2.imencode(".png", mask)[1].tobytes()
    judged = [
        JudgedPage(number, Inspection([]), refusal=page)
        if isinstance(page, str)
        else JudgedPage(number, Inspection(page), (400, 300), png)
        for number, page in enumerate(pages)
    ]
    with open_recorder(out) as recorder:
        recorder.begin("recipe", {"watched": watched and str(watched.resolve())})
        recorder.add(scan_of_file(path), Stamp.of(path), judged)
