"""The two sets of features, as a run's settings choose them."""

from dataclasses import replace

from xray_detect.inference.baseline import LOCAL, Describer
from xray_detect.models.backbone import Backbone
from xray_detect.models.backbone_features import BackboneFeatures
from xray_detect.models.card import Architecture, Preprocessing
from xray_detect.training.ingredients import Ingredients


def open_describer(
    features: str, backbone_name: str, preprocessing: Preprocessing, given: Ingredients
) -> tuple[Describer, Architecture]:
    if features == LOCAL:
        return Describer(preprocessing), Architecture(LOCAL)
    if given.source:
        backbone, own = given.source.model.network.backbone, given.source.card.architecture
        shape = replace(Architecture(own.backbone), kept_blocks=own.kept_blocks)
    else:
        backbone = Backbone(backbone_name, pretrained=given.scenario.transfers)
        shape = Architecture(backbone_name)
    return Describer(preprocessing, BackboneFeatures(backbone)), shape
