"""Megapixels a second through `train`, against torchvision's stock Faster R-CNN on the same cores.

Ours includes simulating its tiles. The peer gets ready-made batches of the same boards, two images
of 800 px as it is usually trained, in fp32 with SGD.
"""

import statistics
import tempfile
import time
from itertools import pairwise

import torch
from torchvision.models.detection import fasterrcnn_resnet50_fpn

from dataset_gen.taxonomy import CLASS_NAMES
from xray_detect.models.stock import torchvision_targets
from xray_detect.training.learner import Learner
from xray_detect.training.run import train
from xray_detect.training.settings import compose_config
from xray_detect.training.tiles import SimulatedTiles, TileBatches

STEPS, WARM_UP_STEPS = 80, 20


def ours() -> float:
    starts, step = [], Learner.training_step

    def timed(*arguments: object) -> torch.Tensor:
        starts.append(time.perf_counter())
        return step(*arguments)

    Learner.training_step = timed
    with tempfile.TemporaryDirectory() as out:
        train([f"trainer.max_steps={STEPS}", "data.simulated_val_images=1", f"out={out}"])
    task = compose_config([]).task
    seconds = statistics.mean(b - a for a, b in pairwise(starts[WARM_UP_STEPS:]))
    return task.batch_size * task.tile_px**2 / 1e6 / seconds


def stock() -> float:
    model = fasterrcnn_resnet50_fpn(weights_backbone=None, num_classes=len(CLASS_NAMES) + 1).train()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    batches, times = TileBatches([(SimulatedTiles(0), 1)], CLASS_NAMES, 2, 800, 0, 1), []
    for step in range(3):
        images, target = batches[step]
        wanted = torchvision_targets(target, len(images))
        started = time.perf_counter()
        losses = model(list(images.expand(-1, 3, -1, -1) / 255), wanted)
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        times.append(time.perf_counter() - started)
    return 2 * 0.64 / statistics.mean(times[1:])


if __name__ == "__main__":
    peer, own = stock(), ours()
    print(f"stock {peer:.3f} MP/s, ours {own:.2f} MP/s: {own / peer:.1f} times as fast")
