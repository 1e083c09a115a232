// A second scan beside the first, showing the same place of its board.

import { readSheet } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, div, span } from "./dom.js";
import { carry, centreOf, distance } from "./geometry.js";
import { showOn } from "./layers/index.js";
import { strokeTwice } from "./layers/marks.js";
import { whileSaying } from "./messages.js";
import { dragWindow } from "./panels/tone.js";
import { mountScanList, titleOf } from "./scan_list.js";
import { Scene } from "./scene.js";

/** The good board stays while the analyst steps through the failed ones. @type {ScanKey | null} */
let reference = null;

/** @param {Desk} desk */
export function pickComparison(desk) {
  const picker = div("picker");
  const dialog = openDialog("Compare with", picker);
  dialog.className = "wide";
  mountScanList(picker, { text: "", order: "name", only: "all" }, (card) => {
    dialog.close();
    return whileSaying(`Opening ${card.name}…`, compareWith(desk, card));
  });
}

/** @param {Desk} desk */
export async function resumeComparison(desk) {
  if (reference) await compareWith(desk, reference);
}

/** Through the design if both show one, and else centre to centre. @param {Scene} from @param {Scene} to @param {Point} point @returns {Point} */
function samePlace(from, to, point) {
  if (from.sheet.mm_to_px && to.sheet.mm_to_px) return carry(from.sheet.mm_to_px, to.sheet.mm_to_px, point);
  const [here, there] = [from.pixelSize, to.pixelSize].map((size) => (size?.source === "estimate" ? undefined : size?.mm));
  const factor = here && there ? here / there : to.extent[2] / from.extent[2];
  const [[x0, y0], [x1, y1]] = [centreOf(from.extent), centreOf(to.extent)];
  return [x1 + (point[0] - x0) * factor, y1 + (point[1] - y0) * factor];
}

/** @param {Desk} desk @param {ScanKey} key */
async function compareWith(desk, key) {
  const other = new Scene(await readSheet(key));
  if (desk.signal.aborted) return;
  const lock = button("Linked", toggleLink, { ariaPressed: "true", title: "Unlink, bring the two into line, and link again" });
  const pane = desk.openSecond(other.extent, other, span("clipped", titleOf(key)), lock);
  const [left, right] = [desk.stage, pane.stage];
  reference = key;
  showOn(right, other);
  right.pressSecondary = dragWindow(other);
  let [linked, following, zoom, shift] = [true, false, 1, [0, 0]];

  /** @param {Point} point @returns {Point} */
  function toRight(point) {
    const [x, y] = samePlace(desk.scene, other, point);
    return [x * zoom + shift[0], y * zoom + shift[1]];
  }
  /** @param {Point} point */
  const toLeft = ([x, y]) => samePlace(other, desk.scene, [(x - shift[0]) / zoom, (y - shift[1]) / zoom]);
  /** @param {(point: Point) => Point} map @param {Point} at */
  const stretchOf = (map, at) => distance(map(at), map([at[0] + 1, at[1]]));

  function toggleLink() {
    linked = !linked;
    Object.assign(lock, { ariaPressed: String(linked), textContent: linked ? "Linked" : "Unlinked" });
    zoom *= left.camera.scale / right.camera.scale / stretchOf(toRight, left.camera.centre);
    const expected = toRight(left.camera.centre);
    shift = shift.map((value, i) => value + right.camera.centre[i] - expected[i]);
  }

  /** @param {Stage} leader @param {Stage} follower @param {(point: Point) => Point} map */
  function link(leader, follower, map) {
    function follow() {
      if (!linked || following) return;
      following = true;
      follower.moveTo(map(leader.camera.centre), leader.camera.scale / stretchOf(map, leader.camera.centre));
      following = false;
    }
    /** @type {Layer} */
    function twinPointer(context, camera) {
      if (!linked || !leader.pointer) return;
      const [x, y] = camera.toScreen(map(leader.pointer));
      strokeTwice(context, [[[x - 9, y], [x + 9, y]], [[x, y - 9], [x, y + 9]]], "#fff");
    }
    const repaint = () => follower.repaint();
    leader.onMove.add(follow);
    leader.onPointer.add(repaint);
    follower.layers.push(twinPointer);
    pane.signal.addEventListener("abort", () => {
      leader.onMove.delete(follow);
      leader.onPointer.delete(repaint);
      follower.layers = follower.layers.filter((layer) => layer !== twinPointer);
    });
    follow();
  }
  link(left, right, toRight);
  link(right, left, toLeft);

  let tone = desk.scene.tone;
  function shareTone() {
    if (desk.scene.tone !== tone) other.setTone(toneFor(other, desk.scene));
    tone = desk.scene.tone;
  }
  other.setTone(toneFor(other, desk.scene));
  desk.scene.onChange.add(shareTone);
  pane.signal.addEventListener("abort", () => {
    desk.scene.onChange.delete(shareTone);
    if (!desk.signal.aborted) reference = null;
  });
}

/** The same change from each scan's own window, as their exposures may differ. @param {Scene} scene @param {Scene} model @returns {Tone} */
function toneFor(scene, model) {
  const [[low, high], [modelLow, modelHigh]] = [scene.sheet.pixels.window, model.sheet.pixels.window];
  /** @param {number} value */
  const carried = (value) => low + ((value - modelLow) / (modelHigh - modelLow)) * (high - low);
  return { ...model.tone, low: carried(model.tone.low), high: carried(model.tone.high) };
}
