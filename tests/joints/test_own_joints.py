import json

import cv2
import numpy as np
import pytest

SHORT_RUN = ("task=joints", "task.batch_size=96", "task.validation_boards=1", "trainer.threads=1")


@pytest.fixture
def dataset(line, cli, tmp_path, monkeypatch):
    """Three good boards."""
    monkeypatch.setattr("xray_detect.training.joint_stream._FIRST_BOARDS", 2)
    monkeypatch.setattr("xray_detect.training.joint_stream._DRAWS_PER_BOARD", 10**6)
    (tmp_path / "scans").mkdir()
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"scans/{number}.png"), line.build(seed=number).pixels)
    done = cli("annotate", tmp_path / "scans", "--design", line.design, "--out", tmp_path / "set")
    assert done.status == 0
    return tmp_path / "set"


def test_a_lab_teaches_it_what_it_calls_bad(line, dataset, cli, tmp_path):
    """Nothing is wrong with the IC's leads, so only the lab's word can make them fail."""
    table, run = tmp_path / "bad.csv", tmp_path / "run"
    rows = "".join(f"{number}.PNG;u1;;fail\n{number}.png;C1;1;pass\n" for number in range(3))
    table.write_text(f"Bad joints\n\nImage;Ref;Pin;Verdict\n{rows}")
    settings = (f"data.path={dataset}", f"task.bad_joints={table}", "trainer.max_steps=40")
    assert cli("train", *SHORT_RUN, *settings, "optimizer.lr=0.003", f"out={run}").status == 0
    assert cv2.imread(str(run / "normality.png")).std() > 0
    done = line.inspect(line.build(seed=5).pixels, "--design", line.design, "--model", run)
    unusual = [each for each in done.calls if each["kind"] == "unusual"]
    failed = [each["ref"] for each in unusual if each["verdict"] == "fail"]
    assert len(failed) >= 12 and set(failed) == {"U1"}
    # The threshold is set on one small board, so a few of the 40 good joints may be held.
    assert sum(each["ref"] != "U1" for each in unusual) <= 4


def test_good_joints_alone_will_do(dataset, cli, tmp_path):
    run = tmp_path / "run"
    settings = (f"data.path={dataset}", "trainer.max_steps=2", "scenario=scratch", "task.members=3")
    assert cli("train", *SHORT_RUN, *settings, f"out={run}").status == 0
    assert np.nextafter(0, 1) > 0  # the run left the processor as it found it
    record = json.loads((run / "run.json").read_text())
    assert record["examples"] in (2 * 56, 3 * 56)
    done = cli("label", dataset / "images", "--model", run, "--out", tmp_path / "x")
    assert done.status == 1 and "it is for `inspect`" in done.err


@pytest.mark.parametrize(
    ("row", "message"), [("9.png,U1,1", "no image 9.png"), ("0.png,U1,99", "no joint U1 99")]
)
def test_a_joint_that_does_not_exist_is_refused(dataset, cli, tmp_path, row, message):
    (tmp_path / "bad.csv").write_text(f"image,ref,pin\n{row}\n")
    settings = (f"data.path={dataset}", f"task.bad_joints={tmp_path / 'bad.csv'}")
    done = cli("train", *SHORT_RUN, *settings, f"out={tmp_path / 'run'}")
    assert done.status == 1 and message in done.err
