import csv
import json
import os
import statistics

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from xray_detect.models.checkpoint import load_model
from xray_detect.models.part_network import PartNetwork
from xray_detect.training import detection, parts
from xray_detect.training.learner import Learner
from xray_detect.training.record import Record, read_record
from xray_detect.training.report import write_report
from xray_detect.training.sweep import sweep
from xray_detect.training.task import Assessment

# Before Ray is imported: it stays on the loopback address, and reports to nobody.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
PROBE = ["scenario=linear_probe", "augmentation=none"]


def results(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def forbid_training(monkeypatch):
    monkeypatch.setattr(Learner, "training_step", lambda *_: pytest.fail("trained again"))


def score_by(monkeypatch, score):
    """Validation gives `score(step, lr)`, so that what is chosen does not hang on luck."""
    now, real_step = {}, Learner.training_step

    def step(self, *arguments):
        now.update(step=self.global_step + 1, lr=self.trainer.optimizers[0].defaults["lr"])
        return real_step(self, *arguments)

    monkeypatch.setattr(Learner, "training_step", step)
    for judge, name in ((parts._PartJudge, "accuracy"), (detection._DetectionJudge, "ap")):

        def judged(_, __, card, name=name):
            return Assessment({name: score(**now)}, card)

        monkeypatch.setattr(judge, "__call__", judged)


def test_a_sweep_outlives_a_failure_reports_it_and_resumes(
    cli, tiny, donor, unseen_shapes, tmp_path, monkeypatch
):
    axes = [f"source=<b>nowhere,{donor}", "seed=0,1", f"data.test={unseen_shapes}"]
    command = [*tiny(), *axes, "data.fraction=0.5", "logger=default", f"out={tmp_path}"]
    result = cli("train", "-m", *command)
    assert result.status == 1
    assert "nowhere: no model here" in result.err
    rows = results(tmp_path)
    assert [row["status"] for row in rows] == ["finished"] * 2 + ["failed"] * 2
    assert {(row["seed"], row["examples"]) for row in rows[:2]} == {("0", "20"), ("1", "20")}
    assert rows[0]["dataset_sha256"] == rows[1]["dataset_sha256"] != ""
    scores = [float(row["test_accuracy"]) for row in rows[:2]]
    assert f"{statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f}" in result.out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;nowhere: no model here" in page and "<b>" not in page
    assert page.count("<img") == 6  # three plots, two confusion matrices and the feature maps

    run = tmp_path / rows[0]["run"]
    assert "val_accuracy" in (run / "logs/version_0/metrics.csv").read_text()
    (logged,) = (
        EventAccumulator(str(run / "tensorboard/version_0")).Reload().Scalars("val_accuracy")
    )
    assert logged.value == pytest.approx(float(rows[0]["val_accuracy"]))
    forbid_training(monkeypatch)
    assert len(sweep(command).failures) == 2


def test_frozen_features_are_computed_once_and_change_nothing(tiny, tmp_path, monkeypatch):
    seen, real_features = [], PartNetwork.features

    def counted(self, images):
        seen.append(len(images))
        return real_features(self, images)

    monkeypatch.setattr(PartNetwork, "features", counted)
    cached = sweep([*tiny("localize"), *PROBE, "data.fraction=0.5,1", f"out={tmp_path}"])
    assert sum(seen) == 48  # 12 images of 4 parts
    plain = sweep([*tiny("localize"), *PROBE, "data.cache_features=false", f"out={tmp_path}"])
    first, second = (load_model([*each.runs][-1])[0].state_dict() for each in (cached, plain))
    assert all(torch.allclose(first[key], second[key], atol=1e-4) for key in first)


def test_a_search_prunes_and_a_restart_repeats_no_run(tiny, tmp_path, monkeypatch):
    score_by(monkeypatch, lambda step, lr: lr)
    command = [*tiny(), *PROBE, "optimizer.lr=tag(log,interval(1e-3,1e-1))", "sweep.trials=5"]
    command += ["trainer.validate_every=2", f"out={tmp_path}"]
    runs = sweep(command).runs
    pruned = [record for record in runs.values() if record.status == "pruned"]
    assert pruned and all(record.curve[-1]["step"] == 2 for record in pruned)
    best = max(runs.values(), key=lambda record: record.settings["optimizer.lr"])
    assert best.status == "finished"
    forbid_training(monkeypatch)
    assert sweep(command).runs == runs


def test_a_detector_keeps_its_best_ap_and_stops_when_none_follows(cli, tiny, tmp_path, monkeypatch):
    score_by(monkeypatch, lambda step, lr: 1 - abs(step - 2) / 10)
    settings = ["trainer.max_steps=9", "trainer.validate_every=1", "trainer.patience=2"]
    assert cli("train", *tiny("detect"), *settings, f"out={tmp_path}").status == 0
    assert list(read_record(tmp_path).scores_by_step) == [1, 2, 3, 4]
    assert load_model(tmp_path)[1].provenance["runs"][-1]["steps"] == 2


def test_a_detector_sweeps_with_a_users_own_options(cli, tiny, shapes, unseen_shapes, tmp_path):
    own = tmp_path / "my conf"
    for name, text in {
        "optimizer/plain": "defaults: [muon, _self_]\nname: sgd",
        "augmentation/blurred": "flips: false\nzoom: 1.0\npixels: {Blur: {p: 1}}",
        "experiment/mine": "# @package _global_\nsweep: {grids: [[data.fraction=0.3]]}",
    }.items():
        (own / name).parent.mkdir(parents=True)
        (own / f"{name}.yaml").write_text(text)
    options = ["optimizer=plain", "augmentation=blurred", "experiment=mine", f"out={tmp_path}"]
    options.append(f"data.test={unseen_shapes}")
    result = cli("train", "-m", "--config-dir", own, *tiny("detect"), *options)
    assert result.status == 0, result.err
    (row,) = results(tmp_path)
    assert (row["optimizer.name"], row["examples"]) == ("sgd", "3")
    assert "val_ap" in result.out and float(row["test_ap"]) >= 0


def test_the_ranking_follows_validation_and_never_the_test(tmp_path):
    for name, val, test in [("=lucky", 0.5, 0.9), ("sound", 0.8, 0.6)]:
        settings = {"task.name": "classify", "backbone.name": "b", "source": "$\\x$"}
        metrics = {"val_accuracy": val, "test_accuracy": test}
        record = Record(settings | {"scenario.name": name}, "finished", metric="accuracy")
        record.metrics, record.confusion = metrics, {"val": [], "test": []}
        record.curve = [{"step": 1, "cpu_seconds": 1.0, "val_accuracy": val}]
        record.write(tmp_path / name)
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/run.json").write_text(json.dumps({"format_version": 1})[:-3])
    report = write_report(tmp_path)
    assert [row[1] for row in report.rankings[0].table[1:]] == ["sound", "=lucky"]
    assert [row["scenario"] for row in results(tmp_path)] == ["sound", "'=lucky"]
    assert "not the record of a run" in report.faults[0]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("scenario=finetune,melt", "melt"),
        ("data.fraction=0.5,2", "up to 1"),
        ("optimizer.lr=interval(0.1,0.2)", "sweep.trials"),
        ("seed=range(20000)", "limit"),
        ("sweep.ray=elsewhere", "ray"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_run(cli, tiny, tmp_path, setting, cause):
    if setting.startswith("sweep.ray"):
        pytest.importorskip("ray")
    result = cli("train", "-m", *tiny(), setting, f"out={tmp_path}")
    assert result.status == 2
    assert cause in result.err
    assert not list(tmp_path.rglob("run.json"))


@pytest.fixture
def address(monkeypatch):
    ray = pytest.importorskip("ray")
    # Ray's API server asks the clouds' metadata services where it runs, even with statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    cluster = ray.init("local", num_cpus=1, object_store_memory=80 * 2**20, include_dashboard=False)
    assert cluster.address_info["gcs_address"].startswith("127.0.0.1:")
    yield cluster.address_info["gcs_address"]
    ray.shutdown()


def test_a_cluster_gives_the_local_results(tiny, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [*tiny(), *PROBE, "optimizer.lr=interval(0.01,0.1)", "sweep.trials=2"]
    local = sweep([*command, "out=local"])
    forbid_training(monkeypatch)  # in this process
    remote = sweep([*command, "out=remote", f"sweep.ray={address}"])
    assert len(remote.runs) == 2 and not remote.failures
    for here, there in zip(local.runs, remote.runs):
        assert load_model(here)[1].weights_sha256 == load_model(there)[1].weights_sha256
