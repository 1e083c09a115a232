// The present view as a PNG for a report.

import { byId, element } from "./dom.js";
import { boxOf, overlap } from "./geometry.js";
import { LARGE_FONT, textWidth, wrapped } from "./layers/text.js";
import { classCounts } from "./panels/filters.js";
import { roundedWithin } from "./panels/tone.js";
import { titleOf } from "./scan_list.js";
import { filters } from "./scene.js";

const RATIO = 2; // sharp in print
const MARGIN_PX = 14;
const LINE_PX = 21;
const SWATCH_PX = 17;

/** @typedef {{ text: string; x: number; line: number; colour: string; swatch?: string }} Word */

/** @param {Desk} desk */
export async function saveSnapshot(desk) {
  const panes = [desk, desk.second].flatMap((pane) =>
    pane?.scene ? [{ stage: pane.stage, scene: pane.scene }] : [],
  );
  const canvas = element("canvas");
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.font = LARGE_FONT;
  const views = panes.map(({ stage, scene }) => {
    const camera = stage.camera.copy({ ratio: RATIO });
    return { stage, scene, camera, caption: captionOf(context, scene, camera) };
  });
  await Promise.all(
    views.flatMap(({ scene, camera }) =>
      [scene.tiles, scene.ruling?.mask, scene.painting.mask].map((tiles) => tiles?.load(camera)),
    ),
  );
  const lines = Math.max(...views.flatMap(({ caption }) => caption.map((word) => word.line + 1)));
  canvas.width = RATIO * views.reduce((sum, { camera }) => sum + camera.width, 0);
  canvas.height = RATIO * (views[0].camera.height + lines * LINE_PX + 2 * MARGIN_PX);
  Object.assign(context, { fillStyle: "#fff" }).fillRect(0, 0, canvas.width, canvas.height);
  context.scale(RATIO, RATIO);
  for (const { stage, scene, camera, caption } of views) {
    const area = new Path2D();
    area.rect(0, 0, camera.width - (stage === views.at(-1)?.stage ? 0 : 2), camera.height);
    context.save();
    context.clip(area);
    const { selection, hovered } = scene;
    Object.assign(scene, { selection: new Set(), hovered: null });
    stage.draw(context, camera);
    Object.assign(scene, { selection, hovered });
    context.restore();
    drawCaption(context, caption, camera.height + MARGIN_PX);
    context.translate(camera.width, 0);
  }
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  const stem = desk.scene.sheet.name.replace(/.*\//, "").replace(/\.\w+$/, "");
  const link = element("a", { href: URL.createObjectURL(blob), download: `${stem}-view.png` });
  link.click();
  URL.revokeObjectURL(link.href);
  byId("image").focus();
}

/**
 * The name, the legend, the notes in full, and how the picture was made.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Camera} camera
 */
function captionOf(context, scene, camera) {
  const width = camera.width - 2 * MARGIN_PX;
  /** @type {Word[]} */
  const words = [];
  let line = 0;
  /** @param {string} text @param {string} colour */
  const paragraph = (text, colour) =>
    words.push(
      ...wrapped(context, text, width).map((each) => ({ text: each, x: 0, line: line++, colour })),
    );

  paragraph(titleOf(scene.sheet), "#000");
  if (scene.ruling && scene.tab === "findings") paragraph(scene.ruling.summary, "#000");
  const parts =
    filters.boxes && scene.tab === "parts"
      ? scene.shownParts.filter((part) => overlap(part.box_xyxy_px, camera.view))
      : [];
  let x = 0;
  for (const [name, count] of classCounts(parts)) {
    const text = `${name} ${count}`;
    const length = SWATCH_PX + textWidth(context, text);
    if (x && x + length > width) [x, line] = [0, line + 1];
    words.push({ text, x, line, colour: "#000", swatch: scene.colourOf(name) });
    x += length + MARGIN_PX;
  }
  if (x) line++;
  for (const mark of scene.marks) {
    if (mark.kind === "note" && mark.text && overlap(boxOf(mark), camera.view))
      paragraph(`Note: ${mark.text}`, "#000");
  }
  const { low, high, gamma, inverted } = scene.tone;
  const facts = [
    `Grey levels ${roundedWithin(low, high - low)} to ${roundedWithin(high, high - low)}`,
    gamma !== 1 && `gamma ${gamma.toFixed(2)}`,
    inverted && "inverted",
    camera.isMirrored && "mirrored",
    filters.side !== "both" && scene.sheet.mm_to_px && `${filters.side} side only`,
    parts.length && (scene.isReviewed ? "labels reviewed" : "labels not reviewed"),
  ];
  paragraph(facts.filter(Boolean).join(", "), "#666");
  return words;
}

/** @param {CanvasRenderingContext2D} context @param {Word[]} caption @param {number} top */
function drawCaption(context, caption, top) {
  Object.assign(context, { font: LARGE_FONT, textBaseline: "middle" });
  for (const { text, x, line, colour, swatch } of caption) {
    const y = top + (line + 0.5) * LINE_PX;
    if (swatch)
      Object.assign(context, { fillStyle: swatch }).fillRect(MARGIN_PX + x, y - 7, 12, 12);
    Object.assign(context, { fillStyle: colour }).fillText(
      text,
      MARGIN_PX + x + (swatch ? SWATCH_PX : 0),
      y,
    );
  }
}
