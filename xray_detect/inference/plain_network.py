"""Runs a model that is one network from an array to an array, as those of `inspect` are."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from xray_detect.inference.engine import runs_in_torch
from xray_detect.models.card import read_card

Network = Callable[[np.ndarray], np.ndarray]  # takes float32 of shape (n, channels, rows, columns)


def open_network(model: Path, engine: str = "auto", threads: int | None = None) -> Network:
    card = read_card(model)
    if runs_in_torch(card, engine):
        from xray_detect.inference.torch_engine import TorchEngine

        return TorchEngine.load(model, threads).run
    from xray_detect.inference.openvino_engine import compiled_networks

    request = compiled_networks(model, card, threads)("network", False)
    return lambda inputs: request.infer(inputs, share_inputs=True)[0]
