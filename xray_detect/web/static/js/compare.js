// A second scan beside the first, showing the same place of its board.

import { readSheet } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, div, span } from "./dom.js";
import { carry, centreOf } from "./geometry.js";
import { showOn } from "./layers/index.js";
import { drawCross } from "./layers/marks.js";
import { whileSaying } from "./messages.js";
import { dragWindow } from "./panels/tone.js";
import { mountScanList, titleOf } from "./scan_list.js";
import { Scene } from "./scene.js";

/** @typedef {(point: Point) => Point} PointMap */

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

/**
 * Through the design if both show one, and else centre to centre.
 * @param {Scene} from
 * @param {Scene} to
 * @param {Point} point
 * @returns {Point}
 */
function samePlace(from, to, point) {
  if (from.sheet.mm_to_px && to.sheet.mm_to_px)
    return carry(from.sheet.mm_to_px, to.sheet.mm_to_px, point);
  const [here, there] = [from.pixelSize, to.pixelSize].map((size) =>
    size?.source === "estimate" ? undefined : size?.mm,
  );
  const factor = here && there ? here / there : to.extent[2] / from.extent[2];
  const [[x0, y0], [x1, y1]] = [centreOf(from.extent), centreOf(to.extent)];
  return [x1 + (point[0] - x0) * factor, y1 + (point[1] - y0) * factor];
}

/**
 * The same place and size, turned and mirrored to the nearest quarter.
 * @param {Stage} stage
 * @param {Camera} leader
 * @param {PointMap} map
 */
function align(stage, leader, map) {
  const centre = map(leader.centre);
  const [right, down] = leader.axes.map(([dx, dy]) => {
    const [x, y] = map([leader.centre[0] + dx, leader.centre[1] + dy]);
    return [x - centre[0], y - centre[1]];
  });
  const { sign, abs, hypot } = Math;
  const isUpright = abs(right[0]) >= abs(right[1]);
  stage.camera.axes = isUpright
    ? [
        [sign(right[0]), 0],
        [0, sign(down[1])],
      ]
    : [
        [0, sign(right[1])],
        [sign(down[0]), 0],
      ];
  stage.moveTo(centre, leader.scale / hypot(...right));
}

/** @param {Desk} desk @param {ScanKey} key */
async function compareWith(desk, key) {
  const other = new Scene(await readSheet(key));
  if (desk.signal.aborted) return;
  const lock = button("Linked", toggleLink, {
    ariaPressed: "true",
    title: "Unlink, bring the two into line, and link again",
  });
  const pane = desk.openSecond(other.extent, other, span("clipped", titleOf(key)), lock);
  const [left, right] = [desk.stage, pane.stage];
  reference = key;
  showOn(right, other);
  right.pressSecondary = dragWindow(other);
  let [linked, following] = [true, false];
  /** @type {PointMap} */
  let toRight = (point) => samePlace(desk.scene, other, point);
  /** @type {PointMap} */
  let toLeft = (point) => samePlace(other, desk.scene, point);

  /** Linking again ties the two as they then lie. */
  function toggleLink() {
    linked = !linked;
    Object.assign(lock, {
      ariaPressed: String(linked),
      textContent: linked ? "Linked" : "Unlinked",
    });
    const [first, second] = [left.camera.copy(), right.camera.copy()];
    toRight = (point) => second.toScan(first.toScreen(point));
    toLeft = (point) => first.toScan(second.toScreen(point));
  }

  /** @param {Stage} leader @param {Stage} follower @param {PointMap} map */
  function link(leader, follower, map) {
    function follow() {
      if (!linked || following) return;
      following = true;
      align(follower, leader.camera, map);
      following = false;
    }
    /** @type {Layer} */
    function twinPointer(context, camera) {
      if (!linked || !leader.pointer) return;
      const [x, y] = camera.toScreen(map(leader.pointer));
      drawCross(context, [x, y], "#fff");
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
  }
  link(left, right, (point) => toRight(point));
  link(right, left, (point) => toLeft(point));
  align(right, left.camera, toRight);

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

/**
 * The same change from each scan's own window, as their exposures may differ.
 * @param {Scene} scene
 * @param {Scene} model
 * @returns {Tone}
 */
function toneFor(scene, model) {
  const [[low, high], [modelLow, modelHigh]] = [
    scene.sheet.pixels.window,
    model.sheet.pixels.window,
  ];
  /** @param {number} value */
  const carried = (value) => low + ((value - modelLow) / (modelHigh - modelLow)) * (high - low);
  return { ...model.tone, low: carried(model.tone.low), high: carried(model.tone.high) };
}
