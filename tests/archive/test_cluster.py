import json
import os
import socket
import subprocess
import sys

import fake_model
import pytest
from fake_model import DIES_ONCE, HANGS, board, save

# Before Ray is imported: it stays on the loopback address, and reports to nobody.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
ray = pytest.importorskip("ray")


@pytest.fixture
def address(monkeypatch):
    # Ray's API server asks the clouds' metadata services where it runs, even with statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    cluster = ray.init("local", num_cpus=2, object_store_memory=80 * 2**20, include_dashboard=False)
    assert cluster.address_info["gcs_address"].startswith("127.0.0.1:")
    yield cluster.address_info["gcs_address"]
    ray.shutdown()


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(lab, address, tmp_path):
    for number in range(12):
        save(lab.scans / f"{number}.png", board(number, width=DIES_ONCE if number == 5 else 64))
    hanging = save(lab.scans / "hangs.png", board(width=HANGS))
    out = tmp_path / "from the cluster"
    options = ["label", lab.scans, "--out", out, "--ray", address, "--timeout", "5"]
    job = subprocess.run(
        [sys.executable, fake_model.__file__, lab.diary, *options], capture_output=True, text=True
    )
    assert job.returncode == 1 and "hangs.png: labelling hung" in job.stderr
    assert (
        len(set(lab.diary.read_text().split())) >= 3
    )  # two workers, and one in a dead one's place

    hanging.unlink()
    lab.label()
    assert len(lab.names) == 12
    assert json.loads((out / "annotations.json").read_text()) == lab.coco
    overlay = "overlays/5.png.jpg"
    assert (out / overlay).read_bytes() == (lab.out / overlay).read_bytes()


def test_without_a_cluster_none_is_started_and_none_is_waited_for(lab):
    save(lab.scans / "a.png", board())
    assert lab.label("--ray", "elsewhere").status == 2
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = lab.label("--ray", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.status == 1 and "no Ray cluster answers" in result.err
