from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou

from xray_detect.models.checkpoint import load_model
from xray_detect.models.detector_loss import Target, _training_proposals, detector_losses
from xray_detect.training import joint_examples, tile_remix, tiles
from xray_detect.training.supply import Lanes, Replay


def batch_with_dark_parts(rng, count=3, side=64):
    images, boxes = torch.full((count, 1, side, side), 200, dtype=torch.uint8), []
    for image in images:
        (x, y), (width, height) = rng.integers(0, 30, 2), rng.integers(8, 30, 2)
        image[0, y : y + height, x : x + width] = 20
        boxes.append((x, y, x + width, y + height))
    zeros = torch.zeros(count, dtype=torch.long)
    return images, Target(torch.tensor(boxes).float(), zeros, zeros.bool(), torch.arange(count))


@given(st.integers(0, 10_000))
def test_replayed_boxes_stay_on_their_parts(seed):
    torch.manual_seed(seed)
    rng, replay = np.random.default_rng(seed), Replay(3, tile_remix.remixed)
    with mock.patch.multiple(tile_remix, _STACKED_SHARE=0.5, _retoned=lambda levels: levels):
        for step in range(2):
            images, target = replay(batch_with_dark_parts(rng), step)
    assert len(images) == 12 and (target.image_numbers.diff() >= 0).all()
    for number, image in enumerate(images[:, 0]):
        boxed = torch.zeros_like(image, dtype=torch.bool)
        for x0, y0, x1, y1 in target.boxes_xyxy[target.image_numbers == number].int().tolist():
            boxed[y0:y1, x0:x1] = True
        assert torch.equal(image < 100, boxed)


def test_replayed_tiles_vary_and_those_without_parts_are_not_stacked():
    torch.manual_seed(0)
    images, target = batch_with_dark_parts(np.random.default_rng(0), 60)
    images[::4] = 200
    batch = images, target.where(target.image_numbers % 4 > 0)
    images, target = tile_remix.remixed([batch] * 4)
    counts = target.image_numbers.bincount(minlength=240)
    assert torch.equal(images[:60], batch[0].float())
    assert counts[:60].max() == 1 and counts[60:].max() == 2 and not counts[::4].any()
    assert images[60::4].std(dim=(2, 3)).max() < 0.01 and images[60::4].std() > 3
    assert images.min() >= 0 and images.max() <= 255


def test_a_mirrored_joint_has_moved_the_other_way():
    views, labels = torch.zeros(6, 3, 8, 8), torch.ones(6, len(joint_examples.LABEL_NAMES))
    views[:, :, 7] = 1  # sideways is down the rows
    views, labels = joint_examples.remixed([(views, labels)] * 2)
    sideways = labels[:, joint_examples.LABEL_NAMES.index("sideways")]
    assert sideways.sum() == 0
    assert torch.equal(sideways, views[:, 0, 7, 0] - views[:, 0, 0, 0])
    assert views[:, -1, 7].all()  # the facts stay where they are


def test_each_lane_has_boards_of_its_own_in_unbroken_order():
    lanes = Lanes(lambda seed: [(seed, turn) for turn in range(9)], seed=4, count=3)
    seeds, turns = zip(*(lanes[step] for step in range(9)))
    assert seeds[0] == 4 and len(set(seeds)) == 3 and seeds == seeds[:3] * 3
    assert turns == (0, 0, 0, 1, 1, 1, 2, 2, 2)


def test_the_images_of_a_batch_do_not_claim_each_others_parts():
    model, card = load_model()
    source = [(tiles.SimulatedTiles(3), 1)]
    images, target = tiles.TileBatches(source, card.class_names, 3, 384, 3, 1)[0]

    @torch.no_grad()
    def loss(images, numbers):
        order = numbers.argsort(stable=True)
        renumbered = Target(*(c[order] for c in target._replace(image_numbers=numbers)))
        return float(detector_losses(model.network, images.float(), renumbered)["proposal_class"])

    right = loss(images, target.image_numbers)
    assert loss(images.flip(0), 2 - target.image_numbers) == pytest.approx(right, rel=1e-3)
    assert loss(images.flip(0), target.image_numbers) > 2 * right


def test_training_proposals_repeat_no_box_and_miss_no_part():
    torch.manual_seed(0)
    parts = torch.tensor([(x, y, x + 20, y + 12.0) for x in (0, 40, 80) for y in (0, 30)])
    boxes = parts.repeat(5, 1) + torch.randn(2, 30, 4) * 0.5
    nothing = Target(parts[:0], *[torch.zeros(0, dtype=torch.long)] * 3)
    proposals, used = _training_proposals(torch.rand(2, 30, 1), boxes, nothing)
    for own, chosen in zip(proposals, used):
        assert sorted(box_iou(own[chosen], parts).argmax(dim=1).tolist()) == list(range(6))
