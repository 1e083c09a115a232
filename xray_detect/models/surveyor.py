"""A small network that tells, from patches of an image, what kind of picture it is."""

from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from xray_detect.models.survey_scale import SCALE_BINS

_LAYERS = ((16, 2), (32, 2), (48, 2), (48, 1), (80, 2), (96, 2))  # channels, stride


class Surveyor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [1, *(channels for channels, _ in _LAYERS)]
        self.convolutions = nn.Sequential(
            *(
                Conv2dNormActivation(before, channels, stride=stride)
                for before, (channels, stride) in zip(inputs, _LAYERS)
            )
        )
        self.head = nn.Sequential(
            nn.Linear(inputs[-1], 128), nn.ReLU(), nn.Linear(128, SCALE_BINS + 2)
        )

    def forward(self, patches: Tensor) -> Tensor:
        """For each patch, logits of: each scale, that dense is bright, that it shows a board."""
        return self.head(self.convolutions(patches).mean(dim=(2, 3)))
