"""torchvision's COCO-trained Faster R-CNN as a source of weights."""

from torch import Tensor
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights, fasterrcnn_resnet50_fpn

from dataset_gen.errors import InputError
from xray_detect.models.card import Architecture, ModelCard
from xray_detect.models.checkpoint import Model

_WEIGHTS = FasterRCNN_ResNet50_FPN_Weights.COCO_V1
_FIRST_LAYER = "backbone.body.conv1.weight"


def coco_model() -> tuple[Model, ModelCard]:
    """As our model with the stock head. It has no classes of ours, so its last layers are new."""
    try:
        given: dict[str, Tensor] = fasterrcnn_resnet50_fpn(
            weights=_WEIGHTS, progress=False
        ).state_dict()
    except OSError as error:
        raise InputError(
            f"source=coco: cannot fetch {_WEIGHTS.url} ({error}); "
            "put a copy in hub/checkpoints under TORCH_HOME"
        ) from error
    given[_FIRST_LAYER] = given[_FIRST_LAYER].sum(dim=1, keepdim=True)  # grey in each colour
    card = ModelCard({}, Architecture("resnet50", head="stock"))
    model = Model(card)
    renamed = {
        "rcnn." + key.replace("backbone.body.", "backbone.body.body."): value
        for key, value in given.items()
        if "box_predictor" not in key
    }
    model.network.load_state_dict(model.network.state_dict() | renamed)
    return model, card
