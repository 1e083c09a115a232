"""What the detector's two stages are asked to predict.

A whole batch is assigned at once, since on a GPU a loop over images costs more than the network.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import distance_box_iou_loss

from xray_detect.models.detector import (
    ANCHOR_SIDES_PX,
    PROPOSAL_IOU,
    PROPOSAL_MIN_SCORE,
    Detector,
    candidates,
    centres_and_sizes,
    corners,
)

_ANCHORS_PER_PART = (4, 9)  # for a chip part and for a large one, which is rarer and more varied
_LEVEL_REACH = 2.6  # a level serves parts up to this many times smaller or larger than its anchor
_RIVALS_PER_IMAGE, _PROPOSALS_PER_IMAGE, _JITTERED_PER_IMAGE = 320, 48, 12
_SUPPRESSION_ROUNDS = 3


class Target(NamedTuple):
    """The parts of a batch, image after image."""

    boxes_xyxy: Tensor
    labels: Tensor
    ignored: Tensor
    image_numbers: Tensor

    def where(self, chosen: Tensor) -> "Target":
        rows = chosen.nonzero()[:, 0]
        return Target(*(column[rows] for column in self))


class _Assignment(NamedTuple):
    """Each has a row for each prediction."""

    scores: Tensor  # by class
    counted: Tensor  # by class: 0 where an ignored part may be
    boxes_xyxy: Tensor  # the box that it should give
    box_weights: Tensor


def detector_losses(model: Detector, images: Tensor, target: Target) -> dict[str, Tensor]:
    wanted, spared = target.where(~target.ignored), target.where(target.ignored)
    maps, dense = model.trunk(images)
    logits, boxes, anchors = candidates(dense)
    with torch.no_grad(), torch.autocast(images.device.type, enabled=False):
        classes = logits.shape[-1]
        first = _assignment(
            boxes, wanted, spared, classes, *_claims(logits, boxes, wanted, anchors)
        )
        proposals, used = _training_proposals(logits, boxes, wanted)
        second = _assignment(proposals, wanted, spared, classes, *_matches(proposals, wanted))
        rows = used.flatten().nonzero()[:, 0]
        second = _Assignment(*(column[rows] for column in second))
    second_logits, refined = model.second_stage.head(
        maps, proposals.flatten(0, 1)[rows], rows // used.shape[1]
    )
    proposal_class, proposal_box = _losses(logits.flatten(0, 1), boxes.flatten(0, 1), first, 2)
    head_class, head_box = _losses(second_logits, refined, second, 0)
    return {
        "proposal_class": proposal_class * 1.5,
        "proposal_box": proposal_box * 2,
        "head_class": head_class * 0.5,
        "head_box": head_box * 1.5,
    }


def _losses(
    logits: Tensor, boxes: Tensor, assignment: _Assignment, focus: int
) -> tuple[Tensor, Tensor]:
    """Quality focal loss (Li et al. 2020), or with no focus plain cross-entropy; and DIoU."""
    scores, counted, wanted_boxes, weights = assignment
    entropy = F.binary_cross_entropy_with_logits(logits, scores, counted, reduction="none")
    if focus:
        entropy = entropy * (logits.sigmoid() - scores) ** focus
    matched = weights.nonzero()[:, 0]
    misfit = distance_box_iou_loss(boxes[matched], wanted_boxes[matched]) * weights[matched]
    total = weights.sum().clamp(min=8)
    return entropy.sum() / total, misfit.sum() / total


def _assignment(
    boxes: Tensor,
    wanted: Target,
    spared: Target,
    class_count: int,
    parts: Tensor,
    places: Tensor,
    weights: Tensor,
) -> _Assignment:
    """Each of `parts` is for the prediction at one of `places` in its image."""
    rows, counted = (
        wanted.image_numbers[parts] * boxes.shape[1] + places,
        _counted(boxes, spared, class_count),
    )
    scores, wanted_boxes = torch.zeros_like(counted), boxes.flatten(0, 1).clone()
    scores[rows, wanted.labels[parts]], counted[rows] = weights, 1
    wanted_boxes[rows] = wanted.boxes_xyxy[parts]
    return _Assignment(scores, counted, wanted_boxes, scores.amax(dim=1))


def _claims(
    logits: Tensor, boxes: Tensor, wanted: Target, anchors: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Each part takes the anchors near its centre that already describe it best."""
    centres, sizes = centres_and_sizes(wanted.boxes_xyxy)
    side = sizes.prod(dim=1).sqrt().clamp(ANCHOR_SIDES_PX[0], ANCHOR_SIDES_PX[-1])
    reach = torch.maximum(sizes[:, None] * 0.3, anchors[:, 2:3] * 0.95)
    offset = ((anchors[:, :2] - centres[:, None]).abs() / reach).amax(dim=2)
    on_level = (side[:, None] / anchors[:, 3]).log().abs() < math.log(_LEVEL_REACH)
    parts, places = ((offset < 1) & on_level).nonzero(as_tuple=True)
    images = wanted.image_numbers[parts]
    ious = _ious(wanted.boxes_xyxy[parts], boxes[images, places])
    belief = logits[images, places, wanted.labels[parts]].sigmoid()
    fitness = (ious + 0.05) ** 3 * belief.sqrt() * (1.3 - offset[parts, places])
    by_anchor = torch.zeros_like(offset).index_put_((parts, places), fitness)
    ranked = by_anchor.topk(_ANCHORS_PER_PART[1], dim=1).values
    quota = (side / 8).long().clamp(*_ANCHORS_PER_PART)
    share = (
        fitness / ranked[parts, 0].clamp(min=1e-12) * (fitness >= ranked[parts, quota[parts] - 1])
    )
    best_iou = torch.full_like(side, 0.2).scatter_reduce(0, parts, ious * (share > 0), "amax")
    # An anchor that two parts want goes to the one that needs it more.
    won = _strongest(share, images * len(anchors) + places, boxes.shape[:2].numel())
    return parts[won], places[won], share[won].sqrt() * best_iou[parts[won]]


def _matches(proposals: Tensor, wanted: Target) -> tuple[Tensor, Tensor, Tensor]:
    """Each proposal takes the part that it fits best."""
    ious = _ious(wanted.boxes_xyxy[:, None], proposals[wanted.image_numbers])
    parts, places = (ious > 0.35).nonzero(as_tuple=True)
    ious, rows = ious[parts, places], wanted.image_numbers[parts] * proposals.shape[1] + places
    won = _strongest(ious, rows, proposals.shape[:2].numel())
    return parts[won], places[won], ((ious[won] - 0.35) / 0.3).clamp(max=1)


def _strongest(strengths: Tensor, groups: Tensor, group_count: int) -> Tensor:
    """The index of the strongest entry of each group that has a positive one."""
    best = strengths.new_zeros(group_count).scatter_reduce(0, groups, strengths, "amax")
    indices = torch.arange(len(groups), device=groups.device)
    indices = indices.where((strengths == best[groups]) & (strengths > 0), -1)
    winners = groups.new_full((group_count,), -1).scatter_reduce(0, groups, indices, "amax")
    return winners[winners >= 0]


def _training_proposals(logits: Tensor, boxes: Tensor, wanted: Target) -> tuple[Tensor, Tensor]:
    """For each image as many boxes, its own and jittered true ones, and which of them are used."""
    best, order = logits.amax(dim=2).topk(min(logits.shape[1], _RIVALS_PER_IMAGE))
    boxes, likely = boxes.take_along_dim(order[..., None], 1), best.sigmoid() > PROPOSAL_MIN_SCORE
    # Cluster-NMS (Zheng et al. 2020): it converges on the greedy kind, with no loop over boxes.
    beats, kept = (_ious(boxes[:, :, None], boxes[:, None]) > PROPOSAL_IOU).triu(1), likely
    for _ in range(_SUPPRESSION_ROUNDS):
        kept = likely & ~(beats & kept[:, :, None]).any(dim=1)
    lots, chosen = (torch.rand_like(best) * kept).topk(min(best.shape[1], _PROPOSALS_PER_IMAGE))
    proposals, used = boxes.take_along_dim(chosen[..., None], 1), lots > 0
    if not len(wanted.labels):
        return proposals, used
    counts = wanted.image_numbers.bincount(minlength=len(boxes))[:, None]
    slots = torch.arange(_JITTERED_PER_IMAGE, device=boxes.device)
    shuffled = (wanted.image_numbers + torch.rand_like(wanted.boxes_xyxy[:, 0]) / 2).argsort()
    rows = shuffled[(counts.cumsum(0) - counts + slots).clamp(max=len(shuffled) - 1)]
    centres, sizes = centres_and_sizes(wanted.boxes_xyxy[rows])
    centres = centres + torch.randn_like(sizes) * sizes * 0.1
    jittered = corners(centres, sizes * (torch.randn_like(sizes) * 0.15).exp())
    return torch.cat([proposals, jittered], dim=1), torch.cat([used, slots < counts], dim=1)


def _counted(boxes: Tensor, spared: Target, class_count: int) -> Tensor:
    """Within an ignored part only its own class is excused: a resistor there is still wrong."""
    own, outline = boxes[spared.image_numbers], spared.boxes_xyxy[:, None]
    centres = centres_and_sizes(own)[0]
    inside = ((centres > outline[..., :2] - 2) & (centres < outline[..., 2:] + 2)).all(dim=2)
    counted = boxes.new_ones(*boxes.shape[:2], class_count)
    parts, places = inside.nonzero(as_tuple=True)
    counted[spared.image_numbers[parts], places, spared.labels[parts]] = 0
    parts, places = (_ious(own, outline) > 0.4).nonzero(as_tuple=True)
    counted[spared.image_numbers[parts], places] = 0
    return counted.flatten(0, 1)


def _ious(first: Tensor, second: Tensor) -> Tensor:
    """Of boxes that broadcast against each other."""
    (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = first.unbind(-1), second.unbind(-1)
    widths, heights = ax1.minimum(bx1) - ax0.maximum(bx0), ay1.minimum(by1) - ay0.maximum(by0)
    shared = widths.clamp_(min=0) * heights.clamp_(min=0)
    return shared / ((ax1 - ax0) * (ay1 - ay0) + (bx1 - bx0) * (by1 - by0) - shared)
