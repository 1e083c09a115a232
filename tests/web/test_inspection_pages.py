"""Findings, painting and the live page in Chromium."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from fake_model import save
from inspected_folders import SOUND, VOID_AT, VOIDED, record
from painted_scenes import STROKES, pad
from PIL import Image
from playwright.sync_api import expect
from viewer_scenes import RESISTOR, centre, plate


def test_an_analyst_overrules_findings_and_the_board(analyst, serve, inspected):
    page = analyst.open(serve(inspected)).page
    expect(page.locator(".card .badge")).to_have_text(["✕ FAIL", "? REVIEW", "✓ PASS"])
    page.locator(".card").first.click()
    analyst.sees("c.png")
    verdict = page.locator("#scan-verdict")
    expect(analyst.findings).to_have_text(
        ["✕U1.A3void31%GNDlimit 25%", "?R1offset<b>under a shield</b>"]
    )
    while analyst.grey_at(VOID_AT) > 240:  # until the mask tints it
        analyst.settle()
    analyst.press("y")
    assert analyst.grey_at(VOID_AT) == 255

    analyst.click(centre(RESISTOR))
    analyst.push("Overrule the finding")
    analyst.answer("Seen from the side")
    expect(verdict).to_have_text("✕ FAIL")
    analyst.press("p", "u")
    analyst.answer("Allowed")
    expect(verdict).to_have_text("✓ PASS")
    analyst.press("Control+z")
    expect(verdict).to_have_text("✕ FAIL")
    analyst.press("Shift+U")
    page.get_by_role("radio", name="REVIEW").check()
    analyst.answer("Section it")
    analyst.saved()

    page.reload()
    expect(verdict).to_have_text("? REVIEW")
    expect(analyst.findings.last).to_contain_text("Overruled: Seen from the side")
    analyst.push("Withdraw the board's overruling")
    expect(verdict).to_have_text("✕ FAIL")
    page.get_by_label("Find a finding").fill("u1.b7")
    expect(analyst.findings).to_have_text(["✓U1.B7void2%VCClimit 25%"])


def test_a_defect_and_its_low_normality_are_one_line_with_one_overruling(analyst, serve, tmp_path):
    bridge = replace(VOIDED, kind="bridge", value=None, limit=None, unit="", confidence=0.99)
    low = replace(bridge, kind="normality", value=0.01, limit=0.5, cause="bridge")
    unexplained = replace(low, pin="A4", verdict="review", value=0.4, cause=None)
    out = tmp_path / "out"
    record(out, save(tmp_path / "scans/a.png", plate()), [bridge, low, unexplained])
    page = analyst.open(serve(out), "a.png").page
    expect(analyst.findings).to_have_text(["✕U1.A3bridgeGND", "?U1.A4normality0.4GNDlimit 0.5"])
    expect(page.locator("#finding-tally")).to_have_text("1 failed, 1 to review")

    analyst.press("n")
    expect(page.locator("#finding")).to_contain_text("Normality0.01")
    analyst.press("u")
    analyst.answer("A via")
    expect(page.locator("#scan-verdict")).to_have_text("? REVIEW")
    analyst.saved()
    page.reload()
    expect(page.locator("#scan-verdict")).to_have_text("? REVIEW")
    analyst.press("n")
    analyst.push("Withdraw the finding's overruling")
    expect(page.locator("#finding-tally")).to_have_text("1 failed, 1 to review")
    expect(analyst.findings).to_have_count(2)


def test_painting_gives_a_model_and_a_command_that_works(analyst, serve, tmp_path, cli):
    save(tmp_path / "scans/a.png", pad())
    other = save(tmp_path / "scans/b.png", pad([(120, 120, 30)], seed=1))
    page = analyst.open(serve(tmp_path / "scans"), "a.png").page
    analyst.press("k")
    analyst.drag((25, 25), (175, 25))
    analyst.answer("1.5")
    page.get_by_role("tab", name="Teach").click()
    analyst.push("Teach")
    expect(page.locator("#lesson")).to_contain_text("Nothing is painted as good")
    analyst.push("Add a class…")
    analyst.answer(" Void ")
    for stroke in STROKES[:3]:
        analyst.drag(*stroke.points_px)
    analyst.drag((40, 160), (160, 160))  # a slip, across sound solder
    analyst.press("1")
    for stroke in STROKES[3:]:
        analyst.drag(*stroke.points_px)
    analyst.press("z")
    analyst.click((100, 160))
    strokes = page.get_by_role("radio", name="void")
    analyst.press("Control+z")
    expect(strokes).to_contain_text("4 strokes")
    analyst.press("Control+y")
    expect(page.locator("#save-model")).to_be_enabled()
    expect(page.locator("#errors tr").last).to_have_text("void0.0%0.0%")
    expect(page.locator("#lesson")).to_contain_text("3 blobs")

    analyst.push("Save model…")
    page.get_by_label("void: Longest, mm").fill("0.5")
    analyst.push("Save")
    words = shlex.split(page.locator("#model-command").inner_text())
    done = cli(*(other if word == "IMAGES" else word for word in words[1:-1]), tmp_path / "out")
    assert done.status == 3, done.err
    [image] = json.loads((tmp_path / "out/inspection.json").read_bytes())["images"]
    assert image["findings"][0]["value"] == pytest.approx(0.6, abs=0.03)

    analyst.press("Escape", "]")
    analyst.sees("b.png")
    expect(page.locator("#lesson")).to_contain_text("1 blob")


def test_a_photograph_is_shown_in_colour(analyst, serve, tmp_path):
    pixels = np.full((100, 600, 3), (0, 128, 0), np.uint8)
    pixels[:, 520:] = 255, 0, 0  # as bright as the green, and in the second tile
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    analyst.open(serve(tmp_path), "photo.png")
    assert (analyst.grey_at((100, 50)), analyst.grey_at((560, 50))) == (0, 255)  # of red


def test_the_live_page_never_keeps_a_stale_pass(analyst, serve, tmp_path):
    folder, out = tmp_path / "line", tmp_path / "out"
    record(out, save(folder / "1.png", plate()), [VOIDED], watched=folder)
    server, page = serve(out), analyst.page
    page.goto(f"{server.base_url}#live")
    banner = page.locator("#banner")
    expect(banner).to_contain_text("✕ FAIL")
    expect(banner).to_contain_text("93% confidence")
    expect(page.locator("#image")).to_have_attribute("aria-busy", "false")
    record(out, save(folder / "2.png", plate()), SOUND[:1], watched=folder)
    expect(banner).to_have_text("✓ PASS")
    (folder / "3.png").write_bytes(b"cut short")
    expect(banner).to_have_text("CHECKING")
    expect(page.locator("#image")).to_have_count(0)
    record(out, folder / "3.png", "not an image", watched=folder)
    expect(banner).to_have_text("! ERROR")
    record(out, save(folder / "4.png", plate()), SOUND[:1], watched=folder)
    expect(page.locator("#live-counts b")).to_have_text(["2", "0", "1", "1"])
    expect(banner).to_have_text("✓ PASS")
    server.viewer.stop()
    expect(banner).to_have_text("NO SIGNAL")
