// Notes with their arrows, and rulers.

import { boundsOf, distance } from "../geometry.js";
import { LARGE_FONT, plate, textWidth, wrapped } from "./text.js";

export const MARK_COLOURS = { note: "#ffd54a", ruler: "#7df9ff" };
const LINE_PX = 20;
const TEXT_WIDTH_PX = 240;
const MOST_LINES = 4;

/**
 * Where each mark's text was last drawn, in the scan's pixels, so that it can be clicked.
 * @type {WeakMap<Mark, Box>}
 */
export const textBoxes = new WeakMap();

/** @param {Scene} scene @returns {Layer} */
export const marksLayer = (scene) => (context, camera) => {
  const marks = new Map(scene.marks.map((mark) => [mark.id, mark]));
  for (const shape of scene.draft.values()) if (shape.kind !== "part") marks.set(shape.id, shape);
  context.font = LARGE_FONT;
  context.lineCap = context.lineJoin = "round";
  for (const mark of marks.values()) {
    const [start, end] = [camera.toScreen(mark.start_px), camera.toScreen(mark.end_px)];
    const colour = scene.selection.has(mark.id) ? "#fff" : MARK_COLOURS[mark.kind];
    if (distance(start, end))
      strokeTwice(context, mark.kind === "note" ? arrow(start, end) : gauge(start, end), colour);
    const text =
      mark.kind === "note" ? mark.text : scene.lengthText(distance(mark.start_px, mark.end_px));
    if (!text) continue;
    const lines = wrapped(context, text, TEXT_WIDTH_PX);
    if (lines.splice(MOST_LINES).length) lines[MOST_LINES - 1] += " …";
    const width = Math.max(...lines.map((line) => textWidth(context, line))) + 11;
    const [x, y] = textCorner(mark, start, end, width, lines.length * LINE_PX).map(Math.round);
    lines.forEach((line, i) =>
      plate(context, line, [x, y + i * LINE_PX, x + width, y + (i + 1) * LINE_PX], colour),
    );
    textBoxes.set(
      mark,
      boundsOf([camera.toScan([x, y]), camera.toScan([x + width, y + lines.length * LINE_PX])]),
    );
  }
};

/**
 * Clear of the line.
 * @param {Mark} mark
 * @param {Point} start
 * @param {Point} end
 * @param {number} width
 * @param {number} height
 */
function textCorner(mark, start, end, width, height) {
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const isFlat = Math.abs(dx) >= Math.abs(dy);
  if (mark.kind === "ruler") {
    const [x, y] = [start[0] + dx / 2, start[1] + dy / 2];
    return isFlat ? [x - width / 2, y - height - 10] : [x + 10, y - height / 2];
  }
  return isFlat
    ? [start[0] - (dx > 0 ? width : 0), start[1] - height / 2]
    : [start[0] - width / 2, start[1] - (dy > 0 ? height : 0)];
}

/**
 * @param {Point} start
 * @param {Point} end
 * @param {number} turn
 * @param {number} length
 * @returns {Point} a point seen from the end
 */
function beside(start, end, turn, length) {
  const angle = Math.atan2(start[1] - end[1], start[0] - end[0]) + turn;
  return [end[0] + length * Math.cos(angle), end[1] + length * Math.sin(angle)];
}

/** @param {Point} start @param {Point} end */
const arrow = (start, end) => [
  [start, end],
  [beside(start, end, 0.45, 13), end, beside(start, end, -0.45, 13)],
];

/** @param {Point} start @param {Point} end */
function gauge(start, end) {
  /** @param {Point} from @param {Point} to */
  const tick = (from, to) => [beside(from, to, Math.PI / 2, 7), beside(from, to, -Math.PI / 2, 7)];
  return [[start, end], tick(start, end), tick(end, start)];
}

/**
 * Over black, to show on any grey.
 * @param {CanvasRenderingContext2D} context
 * @param {Point[][]} lines
 * @param {string} colour
 */
function strokeTwice(context, lines, colour) {
  context.beginPath();
  for (const line of lines)
    line.forEach(([x, y], i) => (i ? context.lineTo(x, y) : context.moveTo(x, y)));
  Object.assign(context, { lineWidth: 4, strokeStyle: "#000" }).stroke();
  Object.assign(context, { lineWidth: 2, strokeStyle: colour }).stroke();
}

/** @param {CanvasRenderingContext2D} context @param {Point} point @param {string} colour */
export function drawCross(context, [x, y], colour) {
  strokeTwice(
    context,
    [
      [
        [x - 10, y],
        [x + 10, y],
      ],
      [
        [x, y - 10],
        [x, y + 10],
      ],
    ],
    colour,
  );
}
