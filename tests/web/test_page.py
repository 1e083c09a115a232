"""The page in Chromium."""

import re

import cv2
import numpy as np
import pytest
from fake_model import save
from playwright.sync_api import expect
from pycocotools.coco import COCO
from viewer_scenes import BGA, FAINT, RESISTOR, WEAK_RESISTOR, centre, plate

from dataset_gen.annotate import Annotator
from dataset_gen.coco import CocoImage, write_coco
from dataset_gen.detections import Detections
from dataset_gen.errors import InputError
from dataset_gen.geometry import transform
from xray_detect.models.card import read_card


def test_corrections_survive_a_reload_and_train_a_model(analyst, serve, results, cli, tmp_path):
    page = analyst.open(serve(results)).page
    page.get_by_label("Search scans").fill("a.png")
    expect(page.locator(".card")).to_have_count(1)
    page.locator(".card").click()
    analyst.sees("a.png")

    analyst.click(centre(RESISTOR))
    analyst.drag(centre(RESISTOR), np.add(centre(RESISTOR), (10, 20)))
    analyst.drag((110, 90), (120, 100))  # its lower right corner
    analyst.click(centre(WEAK_RESISTOR))
    analyst.press("Delete")
    analyst.click(centre(BGA))
    analyst.press("Delete", "Control+z")
    analyst.press("b")
    analyst.drag(FAINT[2:], FAINT[:2])
    analyst.press("ArrowRight", "Shift+ArrowDown", "c")
    analyst.answer("fuse")
    analyst.saved()

    page.reload()
    expect(analyst.rows.locator(".title")).to_have_text(["bga", "fuse", "resistor"])
    analyst.push("Mark reviewed")
    page.get_by_text("All scans").click()
    expect(page.locator("#folder-counts")).to_have_text("4 scans, 1 reviewed")
    analyst.push("Export reviewed")
    export = page.locator("#export-folder").inner_text()

    coco = COCO(f"{export}/annotations.json")
    boxes = {coco.cats[a["category_id"]]["name"]: a["bbox"] for a in coco.anns.values()}
    assert [image["file_name"] for image in coco.imgs.values()] == ["a.png"]
    assert len(coco.anns) == 3
    assert boxes["bga"] == [240, 140, 100, 100]
    assert boxes["resistor"] == pytest.approx([50, 60, 70, 40], abs=0.6)
    assert boxes["fuse"] == pytest.approx([41, 200, 60, 31], abs=0.6)
    trained = cli(
        *("train", "source=shipped", f"data.path={export}", "trainer.max_steps=2"),
        *("task.batch_size=2", "data.simulated_val_images=1", f"out={tmp_path / 'run'}"),
    )
    assert trained.status == 0, trained.err
    assert "fuse" in read_card(tmp_path / "run/model").class_names


def test_the_gallery_leads_from_the_least_certain_scan_on(analyst, serve, results):
    page = analyst.open(serve(results)).page
    page.get_by_label("Order").select_option("doubt")
    names = page.locator(".card .clipped")
    expect(names).to_have_text(["cut.png", "lot 2/b.png", "a.png", "c.png"])
    expect(page.locator(".card img")).to_have_count(3)
    names.first.click()
    expect(page.locator(".blank")).to_contain_text("cut short or damaged")
    analyst.push("Next scan")
    analyst.sees("lot 2/b.png")

    page.get_by_label("Order of parts").select_option("doubt")
    analyst.press("n")
    expect(analyst.inspector).to_contain_text("0.52")
    analyst.press("x", "a")
    expect(page.locator("#tally")).to_have_text("2 parts, 1 checked")
    expect(analyst.inspector).to_contain_text("bga")
    analyst.press("]")
    analyst.sees("a.png")
    page.locator("#min-score").fill("0.1")
    expect(analyst.rows).to_have_count(4)
    page.get_by_role("checkbox", name="resistor").uncheck()
    expect(analyst.rows).to_have_count(1)


def test_a_stale_tab_is_told_and_overwrites_nothing(new_tab, serve, results):
    server = serve(results)
    first, second = new_tab().open(server, "a.png"), new_tab().open(server, "a.png")
    for tab in (first, second):
        tab.click(centre(BGA))
    first.press("Delete")
    first.saved()
    second.press("ArrowLeft")
    expect(second.page.locator(".message.error")).to_contain_text("edited in another tab")
    expect(second.rows.locator(".title")).to_have_text(["resistor", "resistor"])
    second.click(centre(RESISTOR))
    second.press("Delete")
    second.saved()
    first.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(first.rows).to_have_count(1)


def test_an_edit_waits_for_a_server_that_does_not_answer(analyst, serve, results):
    page = analyst.open(serve(results), "a.png").page
    page.route("**/edits?*", lambda route: route.abort())
    analyst.click(centre(BGA))
    analyst.press("Delete")
    expect(page.locator("#saving")).to_have_text("Not saved")
    page.unroute("**/edits?*")
    analyst.saved()
    page.reload()
    expect(analyst.rows).to_have_count(2)


def test_the_window_shows_what_8_bits_would_lose(analyst, serve, tmp_path):
    pixels = np.full((700, 1100), 60000, np.uint16)
    pixels[:, :700], pixels[300:400, 500:600], pixels[:50] = 1000, 1010, 0
    page = analyst.open(serve(save(tmp_path / "s/deep.png", pixels).parent), "deep.png").page
    void, solder = (550, 350), (450, 350)
    assert analyst.grey_at(void) == analyst.grey_at(solder)
    page.get_by_label("Level", exact=True).fill("1005")
    page.get_by_label("Window", exact=True).fill("20")
    analyst.press("Enter")
    assert (analyst.grey_at(solder), analyst.grey_at(void)) == (64, 191)
    analyst.push("Invert")
    assert (analyst.grey_at(solder), analyst.grey_at(void)) == (191, 64)

    under_pointer = analyst.on_screen(void)
    page.mouse.move(*under_pointer)
    for _ in range(3):
        page.mouse.wheel(0, -300)
    expect(page.locator("#zoom")).to_have_text(re.compile(r"4\d\d%"))
    assert analyst.on_screen(void) == pytest.approx(under_pointer, abs=6)
    analyst.press("i", "w")
    assert (analyst.grey_at((490, 350)), analyst.grey_at(void)) == (0, 255)
    page.mouse.move(*analyst.on_screen((550.5, 350.5)))
    expect(page.locator("#readout")).to_have_text("550, 350: 1010")


def test_a_calibrated_ruler_and_a_note_reach_the_picture(analyst, serve, results):
    page = analyst.open(serve(results), "a.png").page
    analyst.press("m")
    analyst.drag((40, 120), (240, 120))
    expect(analyst.inspector).to_contain_text(re.compile(r"(199|200)\.\d px"))
    analyst.press("k")
    analyst.click((240, 260))
    analyst.click((340, 260))
    analyst.answer("5,0")
    expect(analyst.inspector).to_contain_text(re.compile(r"(9\.9|10\.0)\d mm"))
    analyst.press("t")
    analyst.drag((300, 60), (300, 135))
    analyst.answer("Cracked corner ball")
    analyst.saved()
    page.reload()
    expect(analyst.rows.filter(has_text="Cracked corner ball")).to_have_count(1)
    expect(page.locator("#pixel-size")).to_contain_text("calibrated")

    with page.expect_download() as download:
        analyst.push("Save PNG")
    picture = cv2.imread(download.value.path())[..., ::-1]
    view_height = 2 * round(page.locator("#image").bounding_box()["height"])
    view, caption = picture[:view_height], picture[view_height:]
    resistor_red, note_yellow = (0xFF, 0x3B, 0x30), (0xFF, 0xD5, 0x4A)
    assert (view == note_yellow).all(axis=2).any()
    assert (view == resistor_red).all(axis=2).any() and (caption == resistor_red).all(axis=2).any()
    bar_px = (view[-41, :400] == 255).all(axis=1).sum()
    assert bar_px == pytest.approx(2 * analyst.view()[2] * 2 / 0.05, rel=0.02)  # 2 mm


def test_two_boards_move_together(analyst, serve, tmp_path):
    save(tmp_path / "s/failed.png", plate())
    save(tmp_path / "s/good.png", cv2.resize(plate(), None, fx=2, fy=2))
    page = analyst.open(serve(tmp_path / "s"), "failed.png").page
    analyst.push("Compare…")
    page.locator("dialog .card", has_text="good.png").click()
    expect(page.locator("#second-image")).to_have_attribute("aria-busy", "false")
    analyst.press("+")
    analyst.drag((200, 150), (150, 120))
    x, y, scale = analyst.view()
    assert (x, y) == pytest.approx((250, 180), abs=1)
    assert analyst.view("#second-image") == pytest.approx([2 * x, 2 * y, scale / 2])

    linked_view = page.locator("#second-image").get_attribute("data-view")
    analyst.push("Linked")
    page.locator("#second-image").hover()
    page.mouse.wheel(0, -200)
    expect(page.locator("#second-image")).not_to_have_attribute("data-view", linked_view)
    assert analyst.view() == [x, y, scale]
    by_hand = analyst.view("#second-image")
    analyst.push("Unlinked")
    analyst.press("+")
    assert analyst.view("#second-image") == pytest.approx([*by_hand[:2], by_hand[2] * 1.5])


def test_boards_line_up_by_their_design(analyst, serve, tmp_path):
    first, second = [[10, 0, 20], [0, 10, 30], [0, 0, 1]], [[0, 5, 50], [5, 0, 10], [0, 0, 1]]
    images = []
    for name, matrix in (("failed.png", first), ("good.png", second)):
        save(tmp_path / "s" / name, plate())
        placed = {"registration": {"copies": [{"top": matrix, "bottom": matrix}]}}
        images.append(CocoImage(name, 400, 300, Detections.of(), placed))
    write_coco(tmp_path / "s/annotations.json", {}, images)
    page = analyst.open(serve(tmp_path / "s"), "failed.png").page
    analyst.push("Compare…")
    page.locator("dialog .card", has_text="good.png").click()
    expect(page.locator("#second-image")).to_have_attribute("aria-busy", "false")
    scale = analyst.view()[2]
    assert analyst.view("#second-image") == pytest.approx([110, 100, 2 * scale])  # 18, 12 mm

    # The second lies with x and y swapped, and is shown so that dragging it moves both alike.
    x, y = analyst.on_screen((110, 100), "#second-image")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 50, y)
    page.mouse.up()
    assert analyst.view() == pytest.approx([200 + 50 / scale, 150, scale], abs=0.1)


def test_a_turned_and_mirrored_scan_is_edited_as_it_is_seen(analyst, serve, results):
    server = serve(results)
    analyst.open(server, "a.png").press("r", "Shift+R")
    # Together they swap x and y about the middle of the scan.
    x, y = centre(RESISTOR)
    seen_at = (200 + y - 150, 150 + x - 200)
    assert analyst.grey_at(seen_at) > 200
    analyst.click(seen_at)
    analyst.press("ArrowRight", "Shift+ArrowDown", "F2")
    analyst.answer("R9")
    analyst.saved()
    items = server.get("api/scan?name=a.png").json()["items"]
    (part,) = (item for item in items if item["state"] == "corrected")
    assert (part["box_xyxy_px"], part["attributes"]) == ([40, 41, 101, 71], {"ref": "R9"})


def test_a_dropped_scan_is_labelled_and_its_name_stays_text(analyst, serve, tmp_path):
    (tmp_path / "empty").mkdir()
    page = analyst.open(serve(tmp_path / "empty")).page
    expect(page.locator(".blank")).to_contain_text("No radiographs here yet")
    (tmp_path / "bad.png").write_text("no image")
    analyst.drop(tmp_path / "bad.png")
    expect(page.locator(".message.error")).to_contain_text("bad.png: not an image")
    analyst.drop(save(tmp_path / "R&amp;D #1.png", plate()))
    analyst.sees("dropped-in/R&amp;D #1.png")
    expect(analyst.rows).to_have_count(3)
    analyst.press("n", "c")
    analyst.answer("<b>bold</b>")
    expect(analyst.rows.first).to_contain_text("<b>bold</b>")
    expect(page.locator("b")).to_have_count(0)


def test_a_design_gives_references_values_pins_and_nets(analyst, serve, designed, tmp_path):
    (tmp_path / "empty").mkdir()
    page = analyst.open(serve(tmp_path / "empty")).page
    analyst.drop(designed.image, designed.design)
    analyst.sees("dropped-in/board.png")
    page.get_by_label("Pads").check()
    part = next(part for part in designed.board.components if part.ref == designed.caps[0])
    to_px = designed.shot.mm_to_px[part.side]

    analyst.find(part.ref.lower())
    assert analyst.view()[:2] == pytest.approx(transform(to_px, part.centre_mm), abs=1.5)
    analyst.find("100nF")
    assert set(analyst.rows.locator(".title").all_inner_texts()) == set(designed.caps[:3])
    for text, pad in ((f"{part.ref} pin 2", part.pads[1]), (f"sig_{part.ref}", part.pads[0])):
        analyst.find(text)
        assert analyst.view()[:2] == pytest.approx(transform(to_px, (pad.x_mm, pad.y_mm)), abs=1.5)

    analyst.find(part.ref)
    analyst.press("Delete")
    expect(analyst.rows).to_contain_text(["empty"])
    analyst.rows.click()
    analyst.push("The part is there")
    expect(analyst.inspector).to_contain_text(re.compile("added.*100nF"))

    page.locator("#find").fill("")
    analyst.push("Bottom")
    bottom = sum(part.side == "bottom" for part in designed.board.components)
    shown = int(page.locator("#tally").inner_text().split()[0])
    assert 0.8 * bottom <= shown <= bottom  # registration may take a few for empty footprints


def test_three_pairs_place_a_design_that_was_refused(
    analyst, serve, designed, tmp_path, monkeypatch
):
    annotate = Annotator.annotate

    def only_with_pairs(self, radiograph, pairs):
        if not pairs:
            raise InputError("the view is ambiguous")
        return annotate(self, radiograph, pairs)

    monkeypatch.setattr(Annotator, "annotate", only_with_pairs)
    server = serve(save(tmp_path / "s/board.png", designed.shot.pixels).parent)
    page = analyst.open(server, "board.png").page
    page.locator("#file-input").set_input_files(designed.design)
    expect(page.locator("dialog")).to_contain_text("The view is ambiguous")
    analyst.push("Click three point pairs")
    expect(page.locator("#notice")).to_contain_text("Pair 1 of 3")
    for dx, dy in ((-1, -1), (1, -1), (0, 1)):
        pad = max(designed.board.pads, key=lambda pad: dx * pad.x_mm + dy * pad.y_mm)
        analyst.click((pad.x_mm, pad.y_mm), "#second-image")
        analyst.click(transform(designed.shot.mm_to_px[pad.side], (pad.x_mm, pad.y_mm)) + 1)
    analyst.push("Place the design")
    expect(page.locator("#pixel-size")).to_contain_text("from the design")
    sheet = server.get("api/scan?name=board.png").json()
    assert sheet["pixel_size_mm"] == pytest.approx(1 / 14, rel=0.005)
