"""The results of `inspect` in the viewer's server: overrulings, the gallery and the live state."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from fake_model import save
from inspected_folders import SOUND, UNSURE, VOIDED, record
from viewer_scenes import plate

from xray_detect.inspection.overrules import read_overrules
from xray_detect.inspection.results import open_results


def overrule(server, name, number, verdict):
    """With no number, the board."""
    sheet = server.get("/api/scan", params={"name": name}).json()
    subject = None if number is None else sheet["inspection"]["findings"][number]
    digest = sheet["pixels"]["digest"]
    item = {"kind": "overrule", "id": subject["id"] if subject else f"board-{digest}"}
    item |= {"digest": digest, "subject": subject, "verdict": verdict, "note": "seen in section"}
    edit = {"revision": sheet["revision"], "digest": digest, "put": [item]}
    server.post("/api/scan/edits", params={"name": name}, json=edit).raise_for_status()


def ruling(out, name):
    with open_results(out) as results:
        judged = results.record(name)
        return read_overrules(out).ruling(judged, results.finding_fields(judged))


def gallery(server, **query):
    cards = server.get("/api/scans", params={"order": "worst", **query}).json()
    return [(card["name"], card["standing"]["verdict"]) for card in cards]


def test_the_gallery_ranks_by_the_verdicts_as_overruled(serve, inspected):
    server = serve(inspected)
    assert gallery(server) == [("c.png", "fail"), ("b.png", "review"), ("a.png", "pass")]
    overrule(server, "a.png", 1, "fail")
    overrule(server, "c.png", None, "pass")
    assert gallery(server) == [("a.png", "fail"), ("b.png", "review"), ("c.png", "pass")]
    assert gallery(server, only="pass", text="section") == [("c.png", "pass")]
    assert gallery(server, offset=1, limit=1) == [("b.png", "review")]


def test_an_overruling_follows_its_finding_through_a_rerun_into_the_report(serve, inspected, cli):
    server = serve(inspected)
    overrule(server, "c.png", 0, "pass")
    assert ruling(inspected, "c.png").verdict == "review"
    again = replace(VOIDED, value=33.0, box_xyxy_px=(242, 141, 340, 243))
    other_pin = replace(VOIDED, pin="A4", value=50.0)
    record(inspected, inspected.parent / "scans/c.png", [other_pin, again])
    assert list(ruling(inspected, "c.png").by_finding) == [1]
    assert ruling(inspected, "c.png").verdict == "fail"
    overrule(server, "c.png", 0, "pass")  # in the place that the first one had
    assert gallery(server, text="c.png") == [("c.png", "pass")]
    assert cli("inspect", "--report", "--out", inspected).status == 0
    assert (inspected / "inspection.json").read_text().count("seen in section") == 2


def test_a_failure_that_the_analyst_saw_outlasts_its_finding(serve, inspected):
    overrule(serve(inspected), "b.png", 0, "fail")
    record(inspected, inspected.parent / "scans/b.png", SOUND[:1])
    after = ruling(inspected, "b.png")
    assert (after.verdict, after.by_finding, len(after.unmatched)) == ("fail", {}, 1)


def test_a_changed_scan_inherits_nothing_and_the_restored_one_has_it_all(serve, inspected):
    server, path = serve(inspected), inspected.parent / "scans/c.png"
    overrule(server, "c.png", 0, "pass")
    overrule(server, "c.png", None, "pass")
    save(path, plate(weak_level=99))
    sheet = server.get("/api/scan", params={"name": "c.png"}).json()
    assert (sheet["inspection"]["findings"], sheet["items"]) == ([], [])
    assert gallery(server, text="c.png") == [("c.png", "changed")]
    record(inspected, path, [VOIDED])
    assert ruling(inspected, "c.png").verdict == "fail"
    overrule(server, "c.png", 0, "review")
    record(inspected, save(path, plate()), [VOIDED])
    restored = ruling(inspected, "c.png")
    assert (restored.board.verdict, restored.by_finding[0].verdict) == ("pass", "pass")


def test_corrections_of_the_first_release_open_whole(serve, inspected):
    note = {"kind": "note", "id": "n", "start_px": [1, 2], "end_px": [3, 4], "text": "cracked"}
    part = {"kind": "part", "id": "p", "state": "added", "box_xyxy_px": [1, 2, 30, 40]}
    part |= {"class_name": "fuse", "basis": "b", "proposed_xyxy_px": None, "score": None}
    part |= {"ignored": False, "attributes": {"ref": "F1"}}
    path = inspected / "xray-review/corrections.sqlite"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """CREATE TABLE reviews (id INTEGER PRIMARY KEY, name TEXT NOT NULL,
                page INTEGER NOT NULL, revision INTEGER NOT NULL, digest TEXT NOT NULL,
                reviewed_parts INTEGER, UNIQUE (name, page));
            CREATE TABLE items (review_id INTEGER NOT NULL REFERENCES reviews, id TEXT NOT NULL,
                json TEXT NOT NULL, PRIMARY KEY (review_id, id)) WITHOUT ROWID;
            CREATE TABLE classes (name TEXT PRIMARY KEY);
            INSERT INTO reviews VALUES (1, 'c.png', 0, 7, 'digest', NULL);
            PRAGMA user_version = 1;"""
        )
        rows = [(item["id"], json.dumps(item)) for item in (note, part)]
        database.executemany("INSERT INTO items VALUES (1, ?, ?)", rows)
    server, before = serve(inspected), path.read_bytes()
    assert server.get("/api/scan", params={"name": "c.png"}).json()["items"] == [part, note]
    assert ruling(inspected, "c.png").verdict == "fail"
    assert path.read_bytes() == before
    overrule(server, "c.png", None, "pass")
    items = server.get("/api/scan", params={"name": "c.png"}).json()["items"]
    assert [item for item in items if item["kind"] != "overrule"] == [part, note]
    assert ruling(inspected, "c.png").verdict == "pass"


@pytest.fixture
def line(serve, tmp_path):
    """A watched folder in which an image has passed, and a function that gives the live state."""
    folder = tmp_path / "line"
    record(tmp_path / "out", save(folder / "first.png", plate()), SOUND[:1], watched=folder)
    server = serve(tmp_path / "out")

    def state():
        return server.get("/api/live").raise_for_status().json()

    assert (state()["latest"]["verdict"], state()["awaited"]) == ("pass", None)
    return folder, state


@pytest.mark.parametrize("name", ["first.png", "second.png"])
def test_an_image_without_a_verdict_is_awaited_even_once_it_is_gone(line, name):
    folder, state = line
    (folder / name).write_bytes(b"cut short")
    assert state()["awaited"]["name"] == name
    (folder / name).unlink()
    assert state()["awaited"]["name"] == name


def test_a_file_of_pages_has_the_verdict_of_its_worst(line, tmp_path):
    folder, state = line
    record(tmp_path / "out", save(folder / "b.png", plate()), [UNSURE], SOUND[:1], watched=folder)
    assert (state()["latest"]["verdict"], state()["awaited"]) == ("review", None)
    assert state()["counts"] == {"pass": 2, "review": 1, "fail": 0, "refused": 0}


def test_after_a_backlog_the_newest_image_is_shown(serve, tmp_path):
    folder = tmp_path / "line"
    older = save(folder / "older.png", plate())
    record(tmp_path / "other", older, SOUND[:1])  # takes a tick of the file system's clock
    record(tmp_path / "out", save(folder / "newer.png", plate()), [VOIDED], watched=folder)
    record(tmp_path / "out", older, SOUND[:1], watched=folder)
    assert serve(tmp_path / "out").get("/api/live").json()["latest"]["name"] == "newer.png"
