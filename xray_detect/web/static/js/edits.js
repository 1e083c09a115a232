// The corrections that mouse, keys and buttons all come down to.

import { ask } from "./dialogs.js";
import { counted } from "./dom.js";
import { boundsOf, boxOf, clamp, cornersOf, distance, unionOf } from "./geometry.js";
import { complain, say } from "./messages.js";
import { attribute, filters } from "./scene.js";

const LARGEST_PIXEL_MM = 1;

/** @param {Part} part @param {Partial<Part>} changes @returns {Part} */
export function corrected(part, changes) {
  return { ...part, ...changes, state: part.state === "added" ? "added" : "corrected" };
}

/**
 * Upright, inside the scan, and at least a pixel wide.
 * @param {Scene} scene
 * @param {Box} box
 * @returns {Box}
 */
export function tidied(scene, box) {
  const [, , width, height] = scene.extent;
  const [x0, y0, x1, y1] = boundsOf(cornersOf(box)).map((value) => Math.round(value * 100) / 100);
  const [left, top] = [clamp(x0, 0, width - 1), clamp(y0, 0, height - 1)];
  return [left, top, clamp(x1, left + 1, width), clamp(y1, top + 1, height)];
}

/** @param {Scene} scene @param {Box} box @param {string} className @returns {Part} */
export function newPart(scene, box, className) {
  return {
    kind: "part",
    id: crypto.randomUUID(),
    state: "added",
    box_xyxy_px: tidied(scene, box),
    class_name: className,
    basis: scene.sheet.basis,
    proposed_xyxy_px: null,
    score: null,
    ignored: false,
    attributes: {},
  };
}

/**
 * Parts stop at the scan's edge, and keep their size.
 * @param {Scene} scene
 * @param {Shape[]} shapes
 * @param {Point} by
 * @returns {Shape[]}
 */
export function moved(scene, shapes, by) {
  const [x0, y0, x1, y1] = unionOf(shapes.filter((shape) => shape.kind === "part").map(boxOf));
  const [dx, dy] = [
    clamp(by[0], -x0, scene.extent[2] - x1),
    clamp(by[1], -y0, scene.extent[3] - y1),
  ];
  /** @param {Point} point @returns {Point} */
  const shift = ([x, y]) => [x + dx, y + dy];
  return shapes.map((shape) =>
    shape.kind === "part"
      ? corrected(shape, {
          box_xyxy_px: tidied(scene, boundsOf(cornersOf(shape.box_xyxy_px).map(shift))),
        })
      : { ...shape, start_px: shift(shape.start_px), end_px: shift(shape.end_px) },
  );
}

/** @param {Scene} scene @param {Shape[]} shapes */
export function add(scene, shapes) {
  for (const shape of shapes)
    if (shape.kind === "part") filters.hiddenClasses.delete(shape.class_name);
  scene.review.edit(shapes);
  scene.select(shapes.map((shape) => shape.id));
}

/** @param {Scene} scene @param {Point} by of the lower right corner */
export function resize(scene, [dx, dy]) {
  scene.review.edit(
    scene.selectedParts.map((part) => {
      const [x0, y0, x1, y1] = part.box_xyxy_px;
      return corrected(part, {
        box_xyxy_px: tidied(scene, [x0, y0, Math.max(x0, x1 + dx), Math.max(y0, y1 + dy)]),
      });
    }),
  );
}

/** @param {Scene} scene @param {Partial<Part>} changes */
export function correct(scene, changes) {
  scene.review.edit(scene.selectedParts.map((part) => corrected(part, changes)));
}

/** @param {Scene} scene */
export async function rename(scene) {
  const [part, ...others] = scene.selectedParts;
  if (!part || others.length) return;
  const ref = await ask("Reference", "Such as C17. Searches will find it.", {
    value: attribute(part, "ref"),
    maxLength: 100,
  });
  if (ref !== null) correct(scene, { attributes: { ...part.attributes, ref: ref.trim() } });
}

/** @param {Part[]} parts @returns {Part[]} */
function accepted(parts) {
  return parts
    .filter((part) => part.state === "proposed")
    .map((part) => ({ ...part, state: "accepted" }));
}

/** @param {Scene} scene */
export function accept(scene) {
  scene.review.edit(accepted(scene.selectedParts));
}

/**
 * A proposal leaves a trace, or it would be proposed again.
 * @param {Scene} scene
 */
export function remove(scene) {
  const traced = scene.selectedParts.filter(
    (part) => part.state !== "added" || part.basis !== scene.sheet.basis,
  );
  const tracedIds = new Set(traced.map((part) => part.id));
  scene.review.edit(
    traced.map((part) => ({ ...part, state: "deleted" })),
    [...scene.selection].filter((id) => !tracedIds.has(id)),
  );
}

/**
 * Copies go to the right of their originals.
 * @param {Scene} scene
 */
export function duplicate(scene) {
  const [x0, , x1] = unionOf(scene.selectedParts.map(boxOf));
  const copies = scene.selectedParts.map((part) =>
    newPart(scene, part.box_xyxy_px, part.class_name),
  );
  add(scene, moved(scene, copies, [(x1 - x0) * 1.2, 0]));
}

/** @param {Scene} scene */
export function toggleReviewed(scene) {
  if (scene.isReviewed) return scene.review.edit([], ["reviewed"]);
  const [kept, hidden] = [scene.parts.length, scene.parts.length - scene.shownParts.length];
  scene.review.edit([
    ...accepted(scene.parts),
    { kind: "reviewed", id: "reviewed", digest: scene.sheet.pixels.digest },
  ]);
  if (!kept) say("Reviewed with no parts: training will take all of this scan for background.");
  else
    say(
      `Reviewed: ${counted(kept, "part")} accepted${hidden ? `, with the ${hidden} that filters hide` : ""}.`,
    );
}

/**
 * Adds the note if it is new.
 * @param {Scene} scene
 * @param {Note} note
 */
export async function writeNote(scene, note) {
  const explanation = "It stays with the scan, and goes into saved pictures.";
  const text = await ask("Note", explanation, { value: note.text, maxLength: 2000 });
  scene.preview([]);
  if (text !== null && (text.trim() || distance(note.start_px, note.end_px)))
    add(scene, [{ ...note, text: text.trim() }]);
}

/** @param {Scene} scene @param {Ruler} ruler */
export async function calibrate(scene, ruler) {
  const lengthPx = distance(ruler.start_px, ruler.end_px);
  const explanation = `The line is ${lengthPx.toFixed(1)} pixels long. How long is it on the board, in mm?`;
  const answer = await ask("Length in mm", explanation, {
    inputMode: "decimal",
    pattern: String.raw`\s*\d*[.,]?\d+\s*(mm)?`,
    required: true,
  });
  if (answer === null) return;
  const size = parseFloat(answer.replace(",", ".")) / lengthPx;
  if (size > 0 && size <= LARGEST_PIXEL_MM)
    scene.review.edit([{ kind: "calibration", id: "calibration", pixel_size_mm: size }]);
  else
    complain(
      `That makes a pixel ${size.toPrecision(2)} mm. It must be above 0 and up to ${LARGEST_PIXEL_MM} mm; is the length in mm?`,
    );
}
