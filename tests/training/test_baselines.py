import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.coco import read_coco
from xray_detect.inference.baseline import Features
from xray_detect.models.card import read_card
from xray_detect.models.classical import KINDS, chances, standardised
from xray_detect.models.local_features import local_features
from xray_detect.training.baselines.fitting import fit_classifier, fitted_estimator
from xray_detect.training.baselines.folds import calibrate, deal_folds
from xray_detect.training.baselines.trials import read_trials
from xray_detect.training.record import read_record
from xray_detect.training.settings import compose_config, flat_settings

QUICK = [
    "task=baselines",
    "task.crop_px=32",
    "task.sizes=[2]",
    "task.gains=[2]",
    "trainer.threads=1",
]
LOCAL_SVM = [*QUICK, "task.features=local", "task.classifiers=svm"]


@pytest.mark.parametrize("present", [(0, 2), (0, 1, 3)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_arrays_answer_as_scikit_learn_does(kind, present):
    rng = np.random.default_rng(0)
    labels = rng.choice(present, 260)
    values = (rng.normal(size=(260, 7)) * np.arange(1, 8) + labels[:, None]).astype("f4")
    classifier = fit_classifier(kind, Features(values[:60], (3, 4)), labels[:60], 4, seed=1)
    points = standardised(values, classifier.arrays)
    theirs = fitted_estimator(kind, points[:60], labels[:60], seed=1)
    logits = classifier.logits(values)
    assert (logits.argmax(axis=1) == theirs.predict(points)).all()
    if kind == "logistic_regression":
        expected = theirs.predict_proba(points)
        assert chances(logits, 1)[:, present] == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30)), min_size=2, max_size=40))
def test_folds_keep_images_whole_and_none_is_empty(parts):
    labels, groups = np.transpose(parts)
    folds = deal_folds(np.unique(labels, return_inverse=True)[1], groups, 12, seed=0)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert set(folds) == set(range(folds.max() + 1))
    assert min(len(set(groups)), 2) <= folds.max() + 1 <= 12


def test_five_examples_of_a_class_still_make_twelve_folds():
    assert deal_folds(np.repeat(range(4), 5), np.arange(20), 12, seed=0).max() == 11


def test_calibration_finds_the_factor_that_the_labels_were_drawn_with():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 3))
    labels = (logits * 2 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert calibrate(logits, labels).sharpness == pytest.approx(2, rel=0.08)
    assert calibrate(np.eye(2)[[0, 0, 1, 1]], np.array([0, 0, 1, 1])).confidence < 0.9


def test_local_features_do_not_care_how_a_part_lies():
    square = cv2.resize(np.random.default_rng(0).integers(0, 255, (8, 8), np.uint8), (64, 64))
    plain, turned = (np.hstack(local_features(each)) for each in (square, np.rot90(square).copy()))
    assert plain == pytest.approx(turned, abs=0.02)


def test_a_run_reports_every_classifier_and_its_best_labels(
    cli, shapes, unseen_shapes, donor, tmp_path
):
    data = [f"data.path={shapes}", f"data.test={unseen_shapes}", f"source={donor}"]
    result = cli("train", *QUICK, *data, "task.folds=3", "task.sizes=[]", f"out={tmp_path}")
    assert result.status == 0, result.err
    assert cli("report", tmp_path).status == 0
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert sorted((row["classifier"], row["features"]) for row in rows) == sorted(
        (kind, features) for kind in KINDS for features in ("local", "backbone")
    )
    assert rows[0]["classifier"] == read_card(tmp_path).architecture.head
    assert float(rows[0]["test_balanced_accuracy"]) == 1
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("3 folds", "Confidence against", "drifting brightness"))
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        *("model.json", "model.safetensors")
    }
    assert "no network" in cli("export", "--model", tmp_path, "--out", tmp_path / "onnx").err


def test_a_saved_backbone_scores_in_evaluate_as_it_did_in_its_run(
    cli, shapes, unseen_shapes, donor, tmp_path
):
    data = [f"data.path={shapes}", f"data.test={unseen_shapes}", f"source={donor}"]
    chosen = ["task.features=backbone", "task.classifiers=knn"]
    assert cli("train", *QUICK, *data, *chosen, f"out={tmp_path}").status == 0
    assert cli("evaluate", unseen_shapes, "--model", tmp_path, "--out", tmp_path).status == 0
    recall = json.loads((tmp_path / "evaluation.json").read_text())["overall"]["recall"]
    assert recall == pytest.approx(read_record(tmp_path).metrics["test_accuracy"], abs=1e-3)
    assert recall > 0.8
    assert read_card(tmp_path).categories == {"ring": 7, "bar": 0}
    (trial,) = read_trials(tmp_path)
    assert len(trial.fold_scores) == 12
    assert [[row[0] for row in curve] for curve in (trial.by_size, trial.by_gain)] == [
        [2, 24],
        [1, 2],
    ]


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    """Colour pictures in class folders: a whole disc, and discs with a hole or a crack."""
    folder, rng = tmp_path_factory.mktemp("photographs"), np.random.default_rng(0)
    for name, count in {"good": 6, "holed": 3, "cracked": 2}.items():
        (folder / name).mkdir()
        for number in range(count):
            pixels = rng.integers(0, 20, (40, 44, 3), np.uint8) + np.uint8([20, 90, 30])
            cv2.circle(pixels, (22, 20), int(rng.integers(14, 17)), (230, 220, 250), -1)
            if name == "holed":
                cv2.circle(pixels, (22, 20), 6, (30, 30, 30), -1)
            if name == "cracked":
                cv2.line(pixels, (8, 14), (36, 26), (30, 30, 30), 5)
            cv2.imwrite(str(folder / name / f"{number}.png"), pixels)
    return folder


@pytest.mark.parametrize(
    "merge", [["data.merge={good:good,bad:rest}"], ["data.merge.bad=[holed,cracked]"]]
)
def test_merged_classes_reach_the_model_and_evaluate(cli, photographs, tmp_path, merge):
    result = cli("train", *LOCAL_SVM, f"data.path={photographs}", *merge, f"out={tmp_path}")
    assert result.status == 0, result.err
    assert set(read_card(tmp_path).class_names) == {"good", "bad"}
    assert "F1 1.000" in cli("evaluate", photographs, "--model", tmp_path, "--out", tmp_path).out


def test_a_local_model_labels_without_torch(cli, photographs, tmp_path):
    assert cli("train", *LOCAL_SVM, f"data.path={photographs}", f"out={tmp_path}").status == 0
    assert cli("label", photographs, "--model", tmp_path, "--out", tmp_path / "out").status == 0
    for image in read_coco(tmp_path / "out").images:
        assert image.parts.class_names.tolist() == image.file_name.split("/")[:1]
    code = (
        "import sys, pathlib; from xray_detect.inference.labeller import Labeller;"
        "Labeller(pathlib.Path(sys.argv[1])); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


@pytest.mark.parametrize(
    ("settings", "status", "cause"),
    [
        (["data.merge.bad=[holed,craked]"], 2, "no class craked"),
        (["data.merge={a:holed,b:[holed]}"], 2, "holed into two"),
        (["data.merge=good"], 2, "name the merged classes"),
        (["data.merge.all=rest"], 1, "add another class"),
        (["data.per_class=1"], 1, "none can be held out"),
        (["task.classifiers=[svm,boost]"], 2, "task.classifiers is"),
        (["data.path=null"], 2, "needs data.path"),
    ],
)
def test_what_cannot_be_learnt_is_explained(cli, photographs, tmp_path, settings, status, cause):
    result = cli("train", *LOCAL_SVM, f"data.path={photographs}", *settings, f"out={tmp_path}/run")
    assert (result.status, cause in result.err) == (status, True), result.err
    assert not (tmp_path / "run").exists()


def test_a_run_without_a_merge_has_the_settings_that_it_had_before():
    settings = flat_settings(compose_config(["task=classify"]))
    assert not [key for key in settings if "merge" in key or "task_defaults" in key]
    assert (settings["data.val_share"], settings["trainer.max_steps"]) == (0.15, 600)
