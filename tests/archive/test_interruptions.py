"""A job that is cut off and run again gives what an unbroken job gives."""

import subprocess
import sys
import time
from pathlib import Path

import fake_model
import pytest
from fake_model import HANGS, board, save

resource = pytest.importorskip("resource", reason="needs POSIX")

COUNT = 150


@pytest.fixture
def unbroken(lab):
    for number in range(COUNT):
        save(lab.scans / f"{number % 3}/{number}.png", board(number % 40))
    (lab.scans / "empty.png").touch()
    lab.label()
    expected = results(lab.out)
    lab.out = lab.out.with_name("broken")
    lab.diary.write_text("")
    return expected


def results(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != "index.sqlite")
    return {path.relative_to(out): path.read_bytes() for path in files if path.suffix != ".lock"}


def start(lab, *options, **popen):
    command = [fake_model.__file__, lab.diary, "label", lab.scans, "--out", lab.out, *options]
    return subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True, **popen)


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.001)


def test_after_kills_at_every_stage(lab, unbroken):
    def inferences():
        return len(lab.diary.read_text().split())

    for moment, options in [
        (lambda: (lab.out / "index.sqlite").exists(), ()),
        (lambda: inferences() > 5, ("--min-score", "0.1")),
        (lambda: inferences() > 100, ("--workers", "1")),
        (lambda: any(lab.out.glob(".*.partial")) and inferences() > COUNT, ()),  # exporting
    ]:
        job = start(lab, *options)
        wait_until(lambda: moment() or job.poll() is not None)  # noqa: B023
        job.kill()
        job.communicate()
    result = lab.label()
    assert result.status == 1 and result.inferences < COUNT
    assert results(lab.out) == unbroken


def test_a_kill_while_redrawing_leaves_no_picture_of_the_other_threshold(lab, unbroken):
    lab.label()
    first = lab.out / "overlays/0/0.png.jpg"
    before = first.read_bytes()
    job = start(lab, "--min-score", "0.1")
    wait_until(lambda: first.read_bytes() != before)
    job.kill()
    job.communicate()
    assert lab.label().inferences == 0
    assert results(lab.out) == unbroken


def test_after_a_disk_that_fills_at_every_stage(lab, unbroken):
    full = (lab.out.with_name("out") / "index.sqlite").stat().st_size
    for limit in (10, full * 7 // 10, full - 5000):  # in the tables, the plan and the results
        job = start(
            lab, preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n))
        )
        messages = job.communicate()[1]
        assert job.returncode == 1 and "free some space" in messages, limit
        assert "Traceback" not in messages
    assert lab.diary.read_text()
    lab.label()
    assert results(lab.out) == unbroken


def test_a_share_that_drops_out_during_a_job_loses_nothing_and_sets_nothing_aside(lab, unbroken):
    lab.label("--pixel-size", 0.1)
    lab.diary.write_text("")
    job = start(lab)
    wait_until(lab.diary.read_text)
    away = lab.scans.rename(lab.scans.with_name("away"))
    assert "No such file" in job.communicate()[1]
    assert len(lab.names) == COUNT
    away.rename(lab.scans)
    lab.label()
    assert results(lab.out) == unbroken


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_hung_worker_ends_with_a_killed_job(lab):
    save(lab.scans / "a.png", board(width=HANGS))
    job = start(lab)
    wait_until(lambda: lab.diary.exists() and lab.diary.read_text())
    job.kill()
    job.communicate(timeout=30)  # returns once every process that shares its stderr has ended
    command_line = Path("/proc", lab.diary.read_text().strip(), "cmdline")
    assert not command_line.exists() or not command_line.read_bytes()
