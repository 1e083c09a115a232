import shutil

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.coco import read_coco
from xray_detect.models.card import Preprocessing
from xray_detect.models.gan import NOISE_SIZE, Critic, Generator
from xray_detect.training.record import read_record
from xray_detect.training.run import train
from xray_detect.training.synthesis.copies import nearness
from xray_detect.training.synthesis.growing import GanLearner, level_at, seen_at
from xray_detect.training.synthesis.likeness import Side, matched_rows, measure_likeness
from xray_detect.training.synthesis.regions import Regions, aligned

TINY = [
    *("task=gan", "task.crop_px=32", "task.width=8", "task.batch_size=8", "task.samples=4"),
    *("task.judge=local", "task.autoencoder_steps=3", "trainer.max_steps=8", "logger=csv"),
    *("trainer.threads=1", "trainer.precision=32-true"),
]


def blobs(count, seed):
    noise = np.random.default_rng(seed).integers(0, 255, (count, 6, 6), np.uint8)
    return np.array([cv2.resize(each, (32, 32))[None] for each in noise])


@pytest.fixture(scope="module")
def gan(shapes, tmp_path_factory):
    out = tmp_path_factory.mktemp("gan")
    settings = ["trainer.max_steps=150", "task.samples=12", "optimizer.lr=0.01"]
    assert train([*TINY, *settings, f"data.path={shapes}", f"out={out}"]) == out / "samples"
    return out


def test_samples_show_their_class_and_are_reported(cli, gan):
    metrics = read_record(gan).metrics
    assert metrics["intended_class"] >= 0.8
    assert metrics["judge_on_real"] == 1
    assert len(read_coco(gan / "samples").images) == 24 - metrics["copies"]
    assert cli("report", gan).status == 0
    assert (gan / "report.html").read_text().count("<img") == 3


def test_samples_are_trained_on_and_change_no_split(cli, tiny, gan, shapes, tmp_path):
    for name, path in {"plain": shapes, "mixed": f"[{shapes},{gan}/samples]"}.items():
        result = cli(
            "train", *tiny(), f"data.path={path}", "data.per_class=3", f"out={tmp_path}/{name}"
        )
        assert result.status == 0, result.err
    plain, mixed = (read_record(tmp_path / name) for name in ("plain", "mixed"))
    assert plain.validation_sha256 == mixed.validation_sha256
    assert (plain.examples, mixed.examples) == (6, 6 + len(read_coco(gan / "samples").images))


def test_neither_samples_nor_what_taught_them_are_validated_on(cli, tiny, gan, shapes, tmp_path):
    both, out = f"data.path=[{shapes},{gan}/samples]", f"out={tmp_path}/run"
    moved = shutil.copytree(gan / "samples/images", tmp_path / "moved")
    assert "is synthetic" in cli("train", *tiny(), f"data.val={moved}", out).err
    assert "taught the generator" in cli("train", *tiny(), both, "data.val_share=0.6", out).err
    assert "task=classify" in cli("train", "task=baselines", both, out).err


def test_a_stored_generator_gives_the_same_samples(cli, gan, shapes, tmp_path):
    again = ["train", *TINY, f"data.path={shapes}", f"task.generator={gan}", "task.samples=12"]
    assert "task.width" in cli(*again, "task.width=16", f"out={tmp_path}").err
    assert cli(*again, f"out={tmp_path}").status == 0
    assert (tmp_path / "samples.png").read_bytes() == (gan / "samples.png").read_bytes()


def test_a_run_on_joints_resumes_to_the_same_weights(cli, shapes, tmp_path, monkeypatch):
    run = ["train", *TINY, f"data.path={shapes}", "task.regions=joints", "task.classes=bar"]
    assert cli(*run, f"out={tmp_path}/whole").status == 0
    steps, step_of = [], GanLearner.training_step

    def interrupted(self, step, _):
        steps.append(step)
        if len(steps) == 5:
            raise OSError("power cut")
        return step_of(self, step, _)

    monkeypatch.setattr(GanLearner, "training_step", interrupted)
    broken = [*run, "trainer.checkpoint_every=3", f"out={tmp_path}/broken"]
    assert [cli(*broken).status, cli(*broken).status] == [1, 0]
    assert steps == [0, 1, 2, 3, 4, 3, 4, 5, 6, 7]
    first, second = (tmp_path / name / "generator.safetensors" for name in ("whole", "broken"))
    assert first.read_bytes() == second.read_bytes()
    assert list(read_coco(tmp_path / "whole/samples").categories) == ["bar"]


@torch.no_grad()
def test_a_new_stage_fades_in_from_the_last():
    generator, critic = Generator(128, 1, 2, 4), Critic(128, 1, 2, 4)
    noise, wanted = torch.randn(2, NOISE_SIZE), (torch.arange(2), torch.zeros(2))
    before, fading = (generator(noise, *wanted, level) for level in (3, 3.0001))
    assert (before.shape[-1], fading.shape[-1]) == (64, 128)
    assert torch.allclose(fading[..., ::2, ::2], before, atol=1e-2)
    real = torch.randn(2, 1, 128, 128)
    scores = [critic(seen_at(real, level), *wanted, level)[0] for level in (3, 3.0001)]
    assert torch.allclose(*scores, atol=1e-3)


@given(st.integers(2, 7))
def test_the_level_rises_without_a_jump(top):
    levels = np.array([level_at(share, top) for share in np.linspace(0, 1, 2000)])
    assert (levels[0], levels[-1]) == (0, top)
    assert 0 <= np.diff(levels).min() <= np.diff(levels).max() < 0.05


@given(st.integers(20, 90), st.integers(20, 90), st.sampled_from(["part", "joints"]))
def test_a_picture_survives_being_cut_and_put_together(rows, columns, kind):
    picture = np.add.outer(np.linspace(0, 100, rows), np.linspace(0, 155, columns)).astype("u1")
    regions = Regions(kind, Preprocessing(crop_px=64, either_polarity=False))
    back = regions.as_picture(regions.cut([picture])[0], picture)
    assert back.shape[0] / back.shape[1] == pytest.approx(rows / columns, rel=0.05)
    assert np.abs(cv2.resize(back, (columns, rows)).astype(int) - picture).mean() < 5


def test_a_class_is_laid_one_way():
    (square,) = blobs(1, 0)
    poses = np.array([square, square, square[:, ::-1], square[:, :, ::-1], square.mT])
    for elongation, distinct in ((0, 1), (1, 2)):  # a long part cannot take a quarter turn
        laid = aligned(poses, np.zeros(5, int), np.full(5, elongation))
        assert len(np.unique(laid, axis=0)) == distinct


def test_a_mirrored_dimmed_noisy_copy_is_found():
    real = blobs(30, 0)
    noise = np.random.default_rng(0).normal(0, 5, real[:5].shape)
    copies = (real[:5, :, ::-1] * 0.7 + 30 + noise).astype(np.uint8)
    near = nearness(np.concatenate([copies, blobs(20, 1)]), real, np.arange(30))
    assert near.is_copy.tolist() == [True] * 5 + [False] * 20
    assert near.nearest[:5].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("dimming", "low", "high"), [(1, 0.35, 0.65), (2, 0.95, 1)])
def test_only_sets_that_differ_are_told_apart(tmp_path, dimming, low, high):
    sets = blobs(60, 0), blobs(60, 1) // dimming
    sides = [Side("a", squares, np.array(["x"] * 60), np.arange(60)) for squares in sets]
    assert low <= measure_likeness(sides, 20, 0, tmp_path)["told_apart"] <= high


def test_both_sides_get_the_same_mix_of_classes():
    first, second = np.array([*"a" * 20, *"b" * 4, "c"]), np.array([*"b" * 9, *"a" * 7])
    kept = [
        sorted(names[rows]) for names, rows in zip((first, second), matched_rows(first, second))
    ]
    assert kept == [[*"a" * 7, *"b" * 4]] * 2


def test_two_datasets_are_compared_by_their_joints(cli, shapes, unseen_shapes, tmp_path):
    run = [
        "train",
        "task=compare",
        f"data.path={shapes}",
        "trainer.max_steps=5",
        "trainer.threads=1",
    ]
    assert "task.against" in cli(*run, f"out={tmp_path}").err
    result = cli(*run, f"task.against={unseen_shapes}", "task.regions=joints", f"out={tmp_path}")
    assert result.out.strip() == str(tmp_path / "tsne.png")
    assert cv2.imread(result.out.strip()).std() > 0
    assert read_record(tmp_path).metrics["compared"] == 16
