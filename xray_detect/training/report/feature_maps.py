"""What each stage of a model's backbone makes of one picture."""

from pathlib import Path

import torch
from matplotlib.figure import Figure

from dataset_gen.radiograph import read_radiograph
from xray_detect.inference.preparation import prepare
from xray_detect.inference.squares import as_square
from xray_detect.inference.tiling import padded
from xray_detect.inference.torch_engine import TorchEngine
from xray_detect.models.checkpoint import load_model
from xray_detect.training.record import EXAMPLE_NAME
from xray_detect.training.report.plots import as_png

_CHANNELS_SHOWN = 8
_LARGEST_SIDE_PX = 512


@torch.no_grad()
def feature_maps(run: Path, image: Path | None) -> str:
    """A row for each stage: the picture, then the channels that vary the most over it."""
    model, card = load_model(run)
    radiograph = read_radiograph(image or run / EXAMPLE_NAME)
    pixels = radiograph.pixels
    if image and card.task == "detect":
        surveyor = TorchEngine(model).survey if model.surveyor else None
        pixels = prepare(radiograph, card.preprocessing, surveyor).pixels
    elif image:
        pixels = as_square(pixels, card.preprocessing).pixels
    if card.task == "detect":
        top, left = (max(0, side - _LARGEST_SIDE_PX) // 2 for side in pixels.shape)
        pixels = padded(pixels[top:, left:][:_LARGEST_SIDE_PX, :_LARGEST_SIDE_PX])
    backbone = model.network.backbone
    ends = {block.stage: block.layers[-1] for block in backbone.kept}
    maps = backbone.outputs_of(list(ends.values()), torch.tensor(pixels)[None, None].float())

    figure = Figure((1.25 * (1 + _CHANNELS_SHOWN), 1.3 * len(maps)))
    for row, (stage, (channels,)) in enumerate(zip(ends, maps)):
        liveliest = channels.flatten(1).var(dim=1, correction=0).argsort(descending=True)
        pictures = [pixels, *channels[liveliest[:_CHANNELS_SHOWN]].numpy()]
        for column, picture in enumerate(pictures):
            place = row * (1 + _CHANNELS_SHOWN) + column + 1
            panel = figure.add_subplot(len(maps), 1 + _CHANNELS_SHOWN, place, xticks=[], yticks=[])
            panel.imshow(picture, cmap="viridis" if column else "gray")
            panel.set_ylabel("" if column else f"stage {stage}")
    return as_png(figure)
