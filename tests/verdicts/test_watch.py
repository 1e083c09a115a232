import json
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from xray_detect.inspection import watch
from xray_detect.inspection.arrivals import Arrivals
from xray_detect.inspection.judge import Setup
from xray_detect.inspection.limits import read_limits
from xray_detect.inspection.results import holds_results, open_results

pytestmark = pytest.mark.usefixtures("inspected")


def wait_for(condition):
    end_s = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.02)


@pytest.fixture
def watching(tmp_path):
    """Watches `in`, with the results inside it, and lists the verdicts as they are given."""
    (folder := tmp_path / "in").mkdir()

    @contextmanager
    def run(limits="default"):
        stop, given = threading.Event(), []
        arguments = folder, folder / "out", Setup(read_limits(limits)), stop
        thread = threading.Thread(
            target=watch.watch_folder,
            args=(*arguments, lambda record: given.append((record.name, record.verdict))),
            kwargs={"settle_s": 0.05},
        )
        thread.start()
        try:
            yield given
        finally:
            stop.set()
            thread.join()

    return run


def reported(tmp_path):
    path = tmp_path / "in/out/inspection.json"
    images = json.loads(path.read_text())["images"] if path.exists() else []
    return {image["file_name"]: image["verdict"] for image in images}


def test_each_image_is_judged_once_it_is_whole(watching, scan, tmp_path):
    content = scan("../whole.png", 40).read_bytes()
    with watching() as given:
        with (tmp_path / "in/slow.png").open("wb", buffering=0) as slow:
            slow.write(content[:1000])
            temporary = [scan(name) for name in ("a.png.part", ".b.png", "c.tmp.png", "~d.png")]
            scan("day 2/first.png")
            wait_for(lambda: given)
            slow.write(content[1000:])
        wait_for(lambda: len(given) == 2)
        temporary[0].rename(tmp_path / "in/a.png")
        wait_for(lambda: len(reported(tmp_path)) == 3)
    assert given == [("day 2/first.png", "pass"), ("slow.png", "fail"), ("a.png", "pass")]


def test_a_replaced_or_renamed_file_has_one_verdict(watching, scan, tmp_path):
    with watching() as given:
        path = scan("latest.png", 5)
        wait_for(lambda: given)
        before = path.stat()
        scan("../next.png", 40).replace(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        wait_for(lambda: given[-1] == ("latest.png", "fail"))
        path.rename(path.with_name("board 7.png"))
        wait_for(lambda: given[-1] == ("board 7.png", "fail"))
    assert reported(tmp_path) == {"board 7.png": "fail"}


def test_a_cut_file_is_refused_and_judged_when_it_is_completed(watching, scan, monkeypatch):
    monkeypatch.setattr(watch, "PATIENCE_S", 0.2)
    path = scan("a.png")
    path.write_bytes(path.read_bytes()[:1000])
    with watching() as given:
        wait_for(lambda: given)
        scan("a.png")
        wait_for(lambda: len(given) == 2)
    assert given == [("a.png", "refused"), ("a.png", "pass")]


def test_a_restart_continues(watching, inspected, scan, cli, tmp_path):
    scan("kept.png", 1)
    archived = scan("archived.png", 2)
    with watching() as given:
        wait_for(lambda: len(given) == 2)
    archived.unlink(), scan("meanwhile.png", 3)
    with watching() as given:
        wait_for(lambda: len(reported(tmp_path)) == 3)
    assert sorted(inspected) == [1, 2, 3]
    with watching("strict") as given:
        wait_for(lambda: len(given) == 2)
    result = cli("inspect", tmp_path / "in/kept.png", "--out", tmp_path / "in/out")
    assert (result.status, len(reported(tmp_path))) == (1, 3)


def test_ctrl_c_ends_it_with_the_reports_written(cli, scan, tmp_path):
    folder, out = scan("a.png", 40).parent, tmp_path / "in/out"

    def is_judged():
        with open_results(out) as results:
            return results.status().counts["fail"]

    def interrupt():
        wait_for(lambda: holds_results(out) and is_judged())
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    result = cli("inspect", "--watch", folder, "--out", out)
    assert (result.status, reported(tmp_path)) == (3, {"a.png": "fail"})
    assert result.out.startswith("FAIL    a.png  U1 pin A3: void 40%")


def test_a_share_that_goes_away_is_taken_up_again(scan, tmp_path):
    folder, said = scan("a.png").parent, []
    arrivals = Arrivals(folder, 0, said.append)
    folder.rename(tmp_path / "away")
    arrivals.poll(), arrivals.poll()
    assert (arrivals.take(), len(said)) == (None, 1)
    (tmp_path / "away").rename(folder)
    arrivals.poll()
    assert arrivals.take().path == folder / "a.png"


def test_a_poll_does_not_visit_every_file_and_a_new_one_goes_first(scan, monkeypatch):
    folder = scan("old.png").parent
    for number in range(1000):
        (folder / f"{number}.png").touch()
    arrivals, visited, stat = Arrivals(folder, 0, print), [], Path.stat
    monkeypatch.setattr("xray_detect.inspection.arrivals._POLL_BUDGET_S", 0)
    monkeypatch.setattr(Path, "stat", lambda path, **o: visited.append(path) or stat(path, **o))
    new = scan("new.png")
    os.utime(folder, (0, 0))  # its time may change in coarse steps
    arrivals.poll()
    assert arrivals.take().path == new
    assert len(visited) < 50
