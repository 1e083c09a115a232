// Boxes, and a label wherever one covers neither a small part nor another label.

import { areaOf, clamp, overlap } from "../geometry.js";
import { attribute, filters } from "../scene.js";
import { Room } from "./room.js";
import { FONT, plate, textWidth } from "./text.js";

const LABEL_HEIGHT_PX = 16;
const SMALLEST_LABELLED_PX = 24;
const MOST_OVERHANG = 2; // a label that is longer than so many of its part could be a neighbour's
const MOST_LABELLED = 1200;
const ROOMY_PX = 5 * LABEL_HEIGHT_PX; // such a package takes labels inside it

/** @typedef {{ part: Part; box: Box }} Placed */

/** @param {Scene} scene @returns {Layer} */
export const partsLayer = (scene) => (context, camera) => {
  if (scene.tab !== "parts") return;
  const { view } = camera;
  const picked = new Set([...scene.selection, ...(scene.hovered ? [scene.hovered] : [])]);
  /** @param {Part} part @returns {Placed} */
  const place = (part) => ({ part, box: camera.boxOnScreen(part.box_xyxy_px) });
  const plain = (filters.boxes ? scene.shownParts : [])
    .filter((part) => overlap(part.box_xyxy_px, view) && !picked.has(part.id))
    .map(place);
  const front = [...new Set([...picked, ...scene.draft.keys()])]
    .map((id) => scene.draft.get(id) ?? scene.review.items.get(id))
    .filter((item) => item?.kind === "part")
    .filter((part) => part.state !== "deleted" && overlap(part.box_xyxy_px, view))
    .map(place);
  const found = plain.filter(({ part }) => !scene.found || scene.found.has(part.id));

  context.globalAlpha = 0.4;
  if (scene.found) strokeBoxes(context, scene, plain);
  context.globalAlpha = 1;
  strokeBoxes(context, scene, found);
  for (const { box } of front) {
    outline(context, box, 3, 3, "#000");
    outline(context, box, 2, 2, "#fff");
  }
  strokeBoxes(context, scene, front);
  if (filters.labels && filters.boxes) drawLabels(context, camera, scene, front, found, plain);
};

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} gap
 * @param {number} width
 * @param {string} colour
 */
export function outline(context, [x0, y0, x1, y1], gap, width, colour) {
  const out = gap + width / 2;
  context.lineWidth = width;
  context.strokeStyle = colour;
  context.strokeRect(x0 - out, y0 - out, x1 - x0 + 2 * out, y1 - y0 + 2 * out);
}

/**
 * Lines lie outside the box, where they hide nothing of the part.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Placed[]} placed
 */
function strokeBoxes(context, scene, placed) {
  for (const [className, group] of Map.groupBy(placed, ({ part }) => part.class_name)) {
    context.strokeStyle = context.fillStyle = scene.colourOf(className);
    for (const { part, box } of group) {
      const [x, y, width, height] = [box[0], box[1], box[2] - box[0], box[3] - box[1]];
      const line = Math.min(width, height) > 18 ? 2 : 1;
      context.lineWidth = line;
      if (part.ignored) context.setLineDash([4, 4]);
      context.strokeRect(x - line / 2, y - line / 2, width + line, height + line);
      if (part.ignored) context.setLineDash([]);
      if (line > 1 && part.state !== "proposed" && !scene.isReviewed)
        context.fillRect(x + width - 6, y, 6, 6);
    }
  }
}

/**
 * From the longest to the shortest.
 * @param {Part} part
 */
function captionsOf(part) {
  const ref = attribute(part, "ref").slice(0, 24);
  if (ref) return [`${ref} ${attribute(part, "value").slice(0, 20)}`.trim(), ref];
  const name = part.class_name.slice(0, 24);
  return part.score !== null && part.state === "proposed"
    ? [`${name} ${part.score.toFixed(2)}`, name]
    : [name];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {Placed[]} front
 * @param {Placed[]} others
 * @param {Placed[]} obstacles
 */
function drawLabels(context, camera, scene, front, others, obstacles) {
  const legible = [...front, ...others].filter(({ box }) => lengthOf(box) >= SMALLEST_LABELLED_PX);
  legible.sort((a, b) => areaOf(b.part.box_xyxy_px) - areaOf(a.part.box_xyxy_px));
  const insisting = front.length <= 2 ? front : [];
  const wanted = new Set([...insisting, ...(legible.length <= MOST_LABELLED ? legible : [])]);
  if (!wanted.size) return;
  const room = new Room(camera);
  room.take([0, camera.height - 44, 180, camera.height]); // the scale bar's corner
  for (const { box } of [...front, ...obstacles]) if (!isRoomy(box)) room.take(box);
  context.font = FONT;
  for (const placed of wanted) {
    const options = labelOptions(context, placed, front.includes(placed) ? 9 : 5);
    const insists = insisting.includes(placed);
    const fits = (/** @type {Box} */ box) =>
      insists || lengthOf(box) <= MOST_OVERHANG * lengthOf(placed.box);
    const choice =
      options.find(({ box }) => fits(box) && room.isFree(box)) ?? (insists && options[0]);
    if (!choice) continue;
    room.take(choice.box);
    plate(context, choice.text, choice.box, scene.colourOf(placed.part.class_name));
    drawStem(context, choice.box, placed.box, scene.colourOf(placed.part.class_name));
  }
}

/**
 * Ties a label to its part.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} label
 * @param {Box} part
 * @param {string} colour
 */
function drawStem(context, label, part, colour) {
  if (overlap(label, part)) return;
  const [x, y] = [0, 1].map((i) => Math.round((part[i] + part[i + 2]) / 2));
  const [x0, y0] = [clamp(x, label[0], label[2]), clamp(y, label[1], label[3])];
  const [x1, y1] = [clamp(x0, part[0], part[2]), clamp(y0, part[1], part[3])];
  context.fillStyle = colour;
  context.fillRect(
    Math.min(x0, x1) - 1,
    Math.min(y0, y1) - 1,
    Math.abs(x1 - x0) + 2,
    Math.abs(y1 - y0) + 2,
  );
}

/** @param {Box} box */
const lengthOf = (box) => Math.max(box[2] - box[0], box[3] - box[1]);

/** @param {Box} box */
const isRoomy = (box) => Math.min(box[2] - box[0], box[3] - box[1]) > ROOMY_PX;

/** @param {CanvasRenderingContext2D} context @param {Placed} placed @param {number} gap */
function labelOptions(context, { part, box }, gap) {
  const [x0, y0, x1, y1] = box;
  return captionsOf(part).flatMap((text) => {
    const [width, height] = [textWidth(context, text) + 8, LABEL_HEIGHT_PX];
    const [centre, middle] = [
      Math.round((x0 + x1 - width) / 2),
      Math.round((y0 + y1 - height) / 2),
    ];
    const inside = isRoomy(box) ? [[Math.max(x0, 0) + 1, Math.max(y0, 0) + 1]] : [];
    const outside = [
      [centre, y0 - height - gap],
      [centre, y1 + gap],
      [x1 + gap, middle],
      [x0 - width - gap, middle],
    ];
    return [...inside, ...outside].map(([x, y]) => ({
      text,
      box: /** @type {Box} */ ([x, y, x + width, y + height]),
    }));
  });
}
