"""What a frozen backbone makes of a square picture, the same however it is turned or mirrored."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import torch

from xray_detect.models.backbone import Backbone
from xray_detect.models.card import Architecture


class BackboneFeatures:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone.eval().to(memory_format=torch.channels_last)

    @classmethod
    def of_arrays(
        cls, shape: Architecture, arrays: Mapping[str, np.ndarray], threads: int | None
    ) -> Self:
        if threads:
            torch.set_num_threads(threads)
        backbone = Backbone(shape.backbone, False, shape.kept_blocks)
        backbone.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
        return cls(backbone)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy() for name, each in self._backbone.state_dict().items()}

    @torch.inference_mode()
    def __call__(self, squares: np.ndarray) -> list[np.ndarray]:
        """For each stage, (picture, channel). The early ones hold most of a joint's texture."""
        pictures = torch.from_numpy(squares)[:, None].float()
        views = [each.rot90(n, (2, 3)) for each in (pictures, pictures.flip(3)) for n in range(4)]
        stages = self._backbone.own_maps(torch.cat(views))
        return [maps.unflatten(0, (len(views), -1)).mean(dim=(0, 3, 4)).numpy() for maps in stages]
