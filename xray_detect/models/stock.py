"""torchvision's own proposal network and box head on a timm backbone: the reference."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FeaturePyramidNetwork
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from xray_detect.models.backbone import Backbone
from xray_detect.models.detector_loss import Target

_CHANNELS = 256
_ANCHOR_SIDES_PX = (12, 28, 64, 128, 256)
_PARTS_PER_TILE = 10_000


def torchvision_targets(target: Target, image_count: int) -> list[dict[str, Tensor]]:
    """For each image, the parts to find. Label 0 is the background there."""
    wanted = (
        target.where(~target.ignored & (target.image_numbers == n)) for n in range(image_count)
    )
    return [{"boxes": each.boxes_xyxy, "labels": each.labels + 1} for each in wanted]


class _Pyramid(nn.Module):
    out_channels = _CHANNELS

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.body = backbone
        self.fpn = FeaturePyramidNetwork(backbone.channels, _CHANNELS, LastLevelMaxPool())

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return self.fpn({str(level): values for level, values in enumerate(self.body(images))})


class StockDetector(nn.Module):
    def __init__(self, backbone: Backbone, class_count: int) -> None:
        super().__init__()
        self._class_count = class_count
        sides = tuple((side,) for side in _ANCHOR_SIDES_PX)
        self.rcnn = FasterRCNN(
            _Pyramid(backbone),
            class_count + 1,
            rpn_anchor_generator=AnchorGenerator(sides, ((0.4, 1.0, 2.5),) * len(sides)),
            rpn_pre_nms_top_n_test=_PARTS_PER_TILE // 2,
            rpn_post_nms_top_n_test=_PARTS_PER_TILE,
            rpn_score_thresh=0.0,
            box_detections_per_img=_PARTS_PER_TILE,
        )

    @property
    def backbone(self) -> Backbone:
        return self.rcnn.backbone.body

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        (found,), _ = self._run(image, None)
        scores = F.one_hot(found["labels"] - 1, self._class_count) * found["scores"][:, None]
        return found["boxes"], scores

    def losses(self, images: Tensor, target: Target) -> dict[str, Tensor]:
        _, losses = self._run(images, torchvision_targets(target, len(images)))
        return losses

    def _run(
        self, images: Tensor, targets: list[dict[str, Tensor]] | None
    ) -> tuple[list[dict[str, Tensor]], dict[str, Tensor]]:
        """As FasterRCNN does, less its resizing: our images already have their working scale."""
        batch = ImageList(images, [(images.shape[2], images.shape[3])] * len(images))
        maps = {name: values.float() for name, values in self.rcnn.backbone(images).items()}
        with torch.autocast(images.device.type, enabled=False):
            proposals, first_losses = self.rcnn.rpn(batch, maps, targets)
            found, losses = self.rcnn.roi_heads(maps, proposals, batch.image_sizes, targets)
        return found, first_losses | losses
