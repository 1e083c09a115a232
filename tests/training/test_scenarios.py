import math

import pytest
import timm
import torch
from torchvision.models.detection import fasterrcnn_resnet50_fpn

from dataset_gen.errors import UsageError
from dataset_gen.geometry import box_ious
from xray_detect.inference.engine import open_engine
from xray_detect.models.backbone import Backbone
from xray_detect.models.card import Architecture, ModelCard, read_card
from xray_detect.models.checkpoint import Model, load_model, save_model
from xray_detect.models.scenarios import Scenario
from xray_detect.training import learner
from xray_detect.training.transfer import Source, first_model, load_source

# test_efficientnet is a stem and five blocks, of which blocks.2 is the last at stride 8.
EARLY, LATE = ("conv_stem", "bn1", "blocks.0", "blocks.1", "blocks.2"), ("blocks.3", "blocks.4")
EXPECTED = {
    "scratch": ("new", "new"),
    "linear_probe": ("same", "same"),
    "finetune": ("tuned", "tuned"),
    "freeze": ("same", "tuned"),
    "reinit": ("tuned", "new"),
    "truncate": ("tuned", "dropped"),
    "gradual": ("tuned", "tuned"),
}


def body_of(model):
    return load_model(model)[0].network.backbone.body.state_dict()


def what_became_of(layer, before, after):
    keys = [key for key in before if key.startswith(f"{layer}.")]
    if not any(key in after for key in keys):
        return "dropped"
    if all(torch.equal(before[key], after[key]) for key in keys):  # norm statistics too
        return "same"
    weights = [key for key in keys if key.endswith("weight")]
    assert not all(torch.equal(before[key], after[key]) for key in weights)
    moved = max((before[key] - after[key]).abs().max() for key in weights)
    return "tuned" if moved < 0.001 else "new"


@pytest.mark.parametrize("scenario", EXPECTED)
@pytest.mark.parametrize("task", ["classify", "localize", "detect"])
def test_every_task_trains_under_every_scenario(cli, tiny, donor, tmp_path, task, scenario):
    cut = ["scenario.cut=stage2"] * (scenario == "truncate")
    settings = [f"scenario={scenario}", *cut, "optimizer.lr=1e-4", f"out={tmp_path}"]
    result = cli("train", *tiny(task), *settings)
    assert result.status == 0, result.err
    before, after = body_of(donor), body_of(tmp_path)
    for layers, expected in zip((EARLY, LATE), EXPECTED[scenario]):
        assert {what_became_of(layer, before, after) for layer in layers} == {expected}
    assert ("frozen" in result.err) == ("same" in EXPECTED[scenario])


def test_gradual_thaws_from_the_top_and_resumes_exactly(cli, tiny, tmp_path, monkeypatch):
    settings = ["train", *tiny(), "scenario=gradual", "scenario.thaw_share=0.75"]
    settings += ["trainer.max_steps=5", "trainer.checkpoint_every=2"]
    seen, rates, real_step = [], {}, learner.Learner.training_step

    def watched(self, *arguments):
        body = self.network.backbone.body
        weights = [next(body.blocks[number].parameters()) for number in (1, 2, 3, 4)]
        seen.append([weight.requires_grad for weight in weights])
        for group in self.trainer.optimizers[0].param_groups:
            rates.update(dict.fromkeys(group["params"], group["initial_lr"]))
        assert [rates[w] for w in weights] == sorted({rates[w] for w in weights})
        if len(seen) == 9:
            raise OSError("power cut")
        return real_step(self, *arguments)

    monkeypatch.setattr(learner.Learner, "training_step", watched)
    runs = ("whole", "broken", "broken")
    assert [cli(*settings, f"out={tmp_path}/{run}").status for run in runs] == [0, 1, 0]
    assert seen[:5] == [[False] * (4 - step) + [True] * step for step in range(5)]
    assert seen[9:] == seen[2:5]
    whole, broken = body_of(tmp_path / "whole"), body_of(tmp_path / "broken")
    assert all(torch.equal(whole[key], broken[key]) for key in whole)


@pytest.mark.parametrize(
    ("name", "blocks_by_stage"),
    [
        ("resnet18", [3, 2, 2, 2]),  # a stem, and two residual blocks in each stage
        ("vgg11", [4, 2, 2, 0]),  # eight convolutions, the last at stride 16
        ("test_convnext", [2, 3, 5, 3]),  # depths 1, 2, 4, 2, each after a downsampling
        ("test_vit", [2, 2, 2, 1]),  # the patches and six transformer blocks
    ],
)
def test_blocks_of_each_family_and_a_cut_after_any(name, blocks_by_stage):
    with torch.device("meta"):  # shapes without arithmetic
        whole = Backbone(name, False)
        stages = [block.stage for block in whole.blocks]
        assert [stages.count(stage) for stage in (1, 2, 3, 4)] == blocks_by_stage
        owned = sorted(key for block in whole.blocks for key in block.parameters)
        assert owned == sorted(key for key, _ in whole.body.named_parameters())
        for count in (1, 5):
            cut = Backbone(name, False, count)
            kept = sum(block.parameter_count for block in whole.blocks[:count])
            assert sum(parameter.numel() for parameter in cut.body.parameters()) == kept
            shapes = [level.shape[1:] for level in cut(torch.zeros(2, 1, 64, 96))]
            assert shapes == [(c, 64 // s, 96 // s) for c, s in zip(cut.channels, (4, 8, 16, 32))]


def test_a_cut_is_a_stage_or_a_block():
    blocks = Backbone("test_efficientnet", False).blocks
    for cut, count in {"stage2": 4, "block3": 3, 3: 3, -2: 4, "all": 6, 0: 0}.items():
        fates = Scenario("reinit", "tuned", "new", cut, frozen=True).fates(blocks)
        assert [fate.thaw_share for fate in fates] == [math.inf] * count + [0] * (6 - count)
    for cut in ("stage5", 7, -7, 0, "layer2"):
        with pytest.raises(UsageError, match="block1 to block6"):
            Scenario("truncate", "tuned", "dropped", cut).fates(blocks)


def test_imagenet_weights_reach_a_transformer_up_to_the_cut(monkeypatch):
    def create(name, pretrained, **options):
        network = real_create(name, **options)
        for parameter in network.parameters() if pretrained else ():
            parameter.data.fill_(0.5)
        return network

    real_create = timm.create_model
    monkeypatch.setattr(timm, "create_model", create)
    card = ModelCard({"a": 1}, Architecture("test_vit"))
    model, card, _ = first_model(card, Scenario("reinit", "tuned", "new", -2), None)
    for key, value in model.network.backbone.body.named_parameters():
        assert bool((value == 0.5).all()) != key.startswith(("model.blocks.4", "model.blocks.5"))
    assert not card.exportable
    boxes, scores = model.network(torch.rand(1, 1, 64, 96) * 255)
    assert scores.shape == (len(boxes), 1)


@pytest.mark.parametrize(
    ("task", "head", "layer", "rows"),
    [
        ("classify", "compact", "head.classifier", (0, 1)),
        ("detect", "compact", "second_stage.head.predictor", (0, 1)),
        ("detect", "stock", "rcnn.roi_heads.box_predictor.cls_score", (1, 2)),
    ],
)
def test_a_class_takes_its_outputs_along_by_name(task, head, layer, rows):
    shape = Architecture("test_efficientnet", head, 16, 16)
    old, new = (ModelCard(dict(zip(names, (1, 2))), shape, task=task) for names in ("ab", "ca"))
    source = Source("old", Model(old), old)
    model, _, _ = first_model(new, Scenario("finetune", "tuned"), source)
    given, taken = (each.network.get_submodule(layer).weight for each in (source.model, model))
    assert torch.equal(taken[rows[1]], given[rows[0]])
    assert not any(torch.equal(taken[rows[0]], row) for row in given)


def test_coco_weights_give_torchvisions_own_pyramid(tmp_path, monkeypatch):
    saved = tmp_path / "hub/checkpoints/fasterrcnn_resnet50_fpn_coco-258fb6c6.pth"
    saved.parent.mkdir(parents=True)
    theirs = fasterrcnn_resnet50_fpn(weights_backbone=None).eval()
    torch.save(theirs.state_dict(), saved)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr("torch.hub.download_url_to_file", lambda *_, **__: pytest.fail("download"))
    scenario = Scenario("finetune", "tuned")
    source = load_source("coco", scenario)
    saved.unlink()
    card = ModelCard({"a": 1}, Architecture("resnet50", "stock"))
    ours = first_model(card, scenario, source)[0].network.rcnn.eval()
    image = torch.rand(1, 1, 64, 64) * 255
    with torch.no_grad():
        expected = theirs.backbone(((image - 128) / 64).expand(1, 3, -1, -1))["0"]
        assert (ours.backbone(image)["0"] - expected).abs().max() < 1e-3 * expected.abs().max()
    for key in ("rpn.head.cls_logits.weight", "roi_heads.box_head.fc6.weight"):
        assert torch.equal(ours.get_parameter(key), theirs.get_parameter(key))


def test_a_truncated_detector_gives_the_same_answers_in_openvino(tmp_path):
    card = ModelCard({"a": 1}, Architecture("test_efficientnet", "compact", 16, 16, kept_blocks=3))
    torch.manual_seed(0)
    model = Model(card)
    for predictor in model.network.trunk.predictors:  # only the coarsest, most resampled, proposes
        predictor.bias.data[0] = 0 if predictor is model.network.trunk.predictors[-1] else -9
    pixels = torch.randint(255, (192, 160), dtype=torch.uint8).numpy()
    for _ in range(30):  # gives the normalisation statistics, without which all places look alike
        model.network.trunk(torch.from_numpy(pixels)[None, None].float())
    save_model(tmp_path, model, card)
    engines = (
        open_engine(tmp_path, read_card(tmp_path), name, 1) for name in ("torch", "openvino")
    )
    expected, found = (engine.detect(pixels)[0] for engine in engines)
    assert len(expected) > 3
    assert (box_ious(expected, found).max(axis=1) > 0.9).mean() > 0.7
