"""Prints a peer's milliseconds for each image of a folder: `peers.py PEER FOLDER`.

Weights are untrained. The time is the median of warm runs; it has no start-up and no overlay in it,
which favours the peer. labelling.py calls this.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
sys.modules["openvino_telemetry"] = None


def faster_rcnn() -> Callable[[str], object]:
    import torch
    from torchvision.io import decode_image
    from torchvision.models.detection import fasterrcnn_resnet50_fpn

    model = fasterrcnn_resnet50_fpn(weights_backbone=None, min_size=1024, max_size=1024).eval()
    model.to(device := "cuda" if torch.cuda.is_available() else "cpu")
    return torch.inference_mode()(
        lambda path: model([decode_image(path, "RGB").to(device) / 255])[0]["boxes"].cpu()
    )


def yolo_sahi() -> Callable[[str], object]:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics import YOLO

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model=YOLO("yolo11n.yaml"), device="cpu"
    )
    return lambda path: get_sliced_prediction(path, model, 640, 640, verbose=0)


def yolo_openvino() -> Callable[[str], object]:
    from ultralytics import YOLO

    model = YOLO(YOLO("yolo11n.yaml").export(format="openvino", imgsz=1024), task="detect")
    return lambda path: model(path, imgsz=1024, verbose=False)


if __name__ == "__main__":
    peer, folder = sys.argv[1:]
    label = {"faster-rcnn": faster_rcnn, "yolo-sahi": yolo_sahi, "yolo-openvino": yolo_openvino}[
        peer
    ]()
    times, deadline = [], time.perf_counter() + 15
    for path in sorted(Path(folder).iterdir()):
        started = time.perf_counter()
        label(str(path))
        times.append(time.perf_counter() - started)
        if len(times) > 3 and time.perf_counter() > deadline:
            break
    print(1000 * statistics.median(times[1:]))
