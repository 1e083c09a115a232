"""What the detector's two stages are asked to predict."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou, distance_box_iou_loss

from xray_detect.models.detector import (
    ANCHOR_SIDES_PX,
    Detector,
    candidates,
    centres_and_sizes,
    corners,
    propose,
)

_ANCHORS_PER_PART = (4, 9)  # for a chip part and for a large one, which is rarer and more varied
_LEVEL_REACH = 2.6  # a level serves parts up to this many times smaller or larger than its anchor
_PROPOSALS_PER_IMAGE = 48
_JITTERED_PER_IMAGE = 12


class Target(NamedTuple):
    boxes_xyxy: Tensor
    labels: Tensor
    ignored: Tensor

    def split(self) -> tuple["Target", "Target"]:
        """The parts to find, and those that count neither way."""
        wanted, spared = (
            Target(*(c[rows] for c in self)) for rows in (~self.ignored, self.ignored)
        )
        return wanted, spared


class _Assignment(NamedTuple):
    scores: Tensor  # prediction, class
    counted: Tensor  # prediction, class: 0 where an ignored part may be
    boxes_xyxy: Tensor  # the box that each prediction should give
    box_weights: Tensor


def detector_losses(model: Detector, images: Tensor, targets: list[Target]) -> dict[str, Tensor]:
    maps, dense = model.trunk(images)
    logits, boxes, anchors = candidates(dense)
    with torch.no_grad(), torch.autocast(images.device.type, enabled=False):
        first = [_assign_anchors(*each, anchors) for each in zip(logits, boxes, targets)]
        proposals = [_training_proposals(*each) for each in zip(logits, boxes, targets)]
        second = [_assign_proposals(*each, logits.shape[-1]) for each in zip(proposals, targets)]
    numbers = torch.cat([torch.full_like(each[:, 0], n) for n, each in enumerate(proposals)]).long()
    second_logits, refined = model.second_stage.head(maps, torch.cat(proposals), numbers)
    proposal_class, proposal_box = _losses(logits.flatten(0, 1), boxes.flatten(0, 1), first, 2)
    head_class, head_box = _losses(second_logits, refined, second, 0)
    return {
        "proposal_class": proposal_class * 1.5,
        "proposal_box": proposal_box * 2,
        "head_class": head_class * 0.5,
        "head_box": head_box * 1.5,
    }


def _losses(
    logits: Tensor, boxes: Tensor, assignments: list[_Assignment], focus: int
) -> tuple[Tensor, Tensor]:
    """Quality focal loss (Li et al. 2020), or with no focus plain cross-entropy; and DIoU."""
    scores, counted, wanted_boxes, weights = map(torch.cat, zip(*assignments))
    entropy = F.binary_cross_entropy_with_logits(logits, scores, counted, reduction="none")
    if focus:
        entropy = entropy * (logits.sigmoid() - scores) ** focus
    matched = weights > 0
    misfit = distance_box_iou_loss(boxes[matched], wanted_boxes[matched]) * weights[matched]
    total = weights.sum().clamp(min=8)
    return entropy.sum() / total, misfit.sum() / total


def _assign_anchors(logits: Tensor, boxes: Tensor, target: Target, anchors: Tensor) -> _Assignment:
    """Each part takes the anchors near its centre that already describe it best."""
    wanted, spared = target.split()
    scores, weights = torch.zeros_like(logits), logits.new_zeros(len(logits))
    counted = _counted(boxes, spared, logits.shape[1])
    if not len(wanted.labels):
        return _Assignment(scores, counted, boxes, weights)
    centres, sizes = centres_and_sizes(wanted.boxes_xyxy)
    side = sizes.prod(dim=1).sqrt().clamp(ANCHOR_SIDES_PX[0], ANCHOR_SIDES_PX[-1])
    reach = torch.maximum(sizes[:, None] * 0.3, anchors[:, 2:3] * 0.95)
    offset = ((anchors[:, :2] - centres[:, None]).abs() / reach).amax(dim=2)
    on_level = (side[:, None] / anchors[:, 3]).log().abs() < torch.tensor(_LEVEL_REACH).log()
    ious = box_iou(wanted.boxes_xyxy, boxes)
    fitness = (ious + 0.05) ** 3 * logits.sigmoid().T[wanted.labels].sqrt() * (1.3 - offset)
    fitness = fitness * ((offset < 1) & on_level)
    quota = (side / 8).long().clamp(*_ANCHORS_PER_PART)
    least = fitness.topk(_ANCHORS_PER_PART[1], dim=1).values.gather(1, quota[:, None] - 1)
    fitness = fitness * (fitness >= least)
    # An anchor that two parts want goes to the one that needs it more.
    share = fitness / fitness.amax(dim=1, keepdim=True).clamp(min=1e-12)
    best_share, owner = share.max(dim=0)
    best_iou = (ious * (fitness > 0)).amax(dim=1).clamp(min=0.2)
    weights = best_share.sqrt() * best_iou[owner]
    scores.scatter_(1, wanted.labels[owner, None], weights[:, None])
    counted[weights > 0] = 1
    return _Assignment(scores, counted, wanted.boxes_xyxy[owner], weights)


def _training_proposals(logits: Tensor, boxes: Tensor, target: Target) -> Tensor:
    likeliest = logits.amax(dim=1).topk(min(len(logits), 8 * _PROPOSALS_PER_IMAGE)).indices
    proposals = boxes[likeliest[propose(logits[likeliest], boxes[likeliest])]]
    truths = target.split()[0].boxes_xyxy
    centres, sizes = centres_and_sizes(_some(truths, _JITTERED_PER_IMAGE))
    centres = centres + torch.randn_like(sizes) * sizes * 0.1
    jittered = corners(centres, sizes * (torch.randn_like(sizes) * 0.15).exp())
    return torch.cat([_some(proposals, _PROPOSALS_PER_IMAGE), jittered])


def _some(boxes: Tensor, count: int) -> Tensor:
    return boxes[torch.randperm(len(boxes), device=boxes.device)[:count]]


def _assign_proposals(boxes: Tensor, target: Target, class_count: int) -> _Assignment:
    wanted, spared = target.split()
    scores, counted = boxes.new_zeros(len(boxes), class_count), _counted(boxes, spared, class_count)
    if not len(wanted.labels):
        return _Assignment(scores, counted, boxes, boxes.new_zeros(len(boxes)))
    iou, owner = box_iou(wanted.boxes_xyxy, boxes).max(dim=0)
    quality = ((iou - 0.35) / 0.3).clamp(0, 1)
    scores.scatter_(1, wanted.labels[owner, None], quality[:, None])
    counted[quality > 0] = 1
    return _Assignment(scores, counted, wanted.boxes_xyxy[owner], quality)


def _counted(boxes: Tensor, spared: Target, class_count: int) -> Tensor:
    """Within an ignored part only its own class is excused: a resistor there is still wrong."""
    centres = centres_and_sizes(boxes)[0][:, None]
    inside = (centres > spared.boxes_xyxy[:, :2] - 2) & (centres < spared.boxes_xyxy[:, 2:] + 2)
    excused = inside.all(dim=2).float() @ F.one_hot(spared.labels, class_count).float()
    alike = (box_iou(boxes, spared.boxes_xyxy) > 0.4).any(dim=1, keepdim=True)
    return ((excused == 0) & ~alike).float()
