// A design's pads, and the pins that are picked out.

import { centreOf, overlap } from "../geometry.js";
import { filters, isSideShown } from "../scene.js";
import { FONT, textWidth } from "./text.js";

const SIDE_COLOURS = { top: "#ff6e54", bottom: "#4db5ff", both: "#5fe08d" };
export const LIT_COLOUR = "#ffe600";
const SHAPED_FROM_PX = 7;
const NAMED_FROM_PX = 18;

/** @param {Scene} scene @returns {Layer} */
export const padsLayer = (scene) => (context, camera) => {
  if (filters.pads && scene.drawing)
    drawPads(
      context,
      camera,
      scene.drawing.pads.filter((pad) => isSideShown(pad.side)),
    );
  context.globalAlpha = 1;
  for (const pad of scene.litPads.filter((pad) => overlap(pad.box, camera.view))) {
    trace(context, camera, pad.outline);
    Object.assign(context, { fillStyle: `${LIT_COLOUR}50` }).fill();
    Object.assign(context, { strokeStyle: LIT_COLOUR, lineWidth: 2 }).stroke();
  }
};

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Pad[]} pads */
export function drawPads(context, camera, pads, filled = false) {
  const { view } = camera;
  Object.assign(context, { lineWidth: 1, font: FONT, textAlign: "center", textBaseline: "middle" });
  for (const [side, group] of Map.groupBy(
    pads.filter((pad) => overlap(pad.box, view)),
    (pad) => pad.side,
  )) {
    context.strokeStyle = context.fillStyle = SIDE_COLOURS[side];
    for (const pad of group) {
      const [x0, y0, x1, y1] = camera.boxOnScreen(pad.box);
      const size = Math.min(x1 - x0, y1 - y0);
      context.globalAlpha = 0.55;
      if (size < SHAPED_FROM_PX) {
        context.fillRect(x0, y0, x1 - x0 || 1, y1 - y0 || 1);
        continue;
      }
      trace(context, camera, pad.outline);
      if (filled) context.fill();
      context.globalAlpha = 1;
      context.stroke();
      if (size >= NAMED_FROM_PX)
        namePad(context, pad, camera.toScreen(centreOf(pad.box)), x1 - x0, y1 - y0);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pad} pad
 * @param {Point} centre
 * @param {number} width
 * @param {number} height
 */
function namePad(context, pad, [x, y], width, height) {
  const lines = [pad.name, height > 30 ? pad.net : ""].filter(
    (text) => text && textWidth(context, text) < width,
  );
  context.save();
  Object.assign(context, {
    strokeStyle: "#000",
    fillStyle: "#fff",
    lineWidth: 3,
    lineJoin: "round",
  });
  lines.forEach((text, i) => {
    context.strokeText(text, x, y + 13 * i - 6 * (lines.length - 1));
    context.fillText(text, x, y + 13 * i - 6 * (lines.length - 1));
  });
  context.restore();
}

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Point[]} ring */
export function trace(context, camera, ring) {
  context.beginPath();
  for (const point of ring) context.lineTo(...camera.toScreen(point));
  context.closePath();
}
