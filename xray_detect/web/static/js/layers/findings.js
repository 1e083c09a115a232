// Solder and voids, and a box for each finding: solid for a failure, dashed for one to review.

import { overlap } from "../geometry.js";
import { outlined } from "../paints.js";
import { filters } from "../scene.js";
import { LOOKS, nameOf } from "../verdicts.js";
import { outline } from "./parts.js";
import { Room } from "./room.js";
import { LARGE_FONT, plate, textWidth } from "./text.js";

const SOLDER_AND_VOIDS = outlined([
  { colour: "#5a8fd0", tint: 0 },
  { colour: "#00dcff", tint: 0.25 },
]);
const SMALLEST_PX = 12; // a failed joint must catch the eye on the whole board
const LABEL_HEIGHT_PX = 20;
const MOST_LABELLED = 16; // more would hide the board; zooming in brings up the rest
const FAINT_FROM_SCALE = 3; // the mask's outline grows with the pixels, and would hide a joint

/** @param {Scene} scene @returns {Layer} */
export const findingsLayer = (scene) => (context, camera) => {
  const { ruling } = scene;
  if (!ruling || scene.tab !== "findings") return;
  context.globalAlpha = camera.scale < FAINT_FROM_SCALE ? 1 : 0.45;
  if (filters.masks) ruling.mask?.draw(context, camera, SOLDER_AND_VOIDS);
  context.globalAlpha = 1;
  if (!filters.boxes) return;
  const { view } = camera;
  const placed = ruling.shown
    .filter((finding) => overlap(finding.box, view))
    .map((finding) => {
      const verdict = ruling.verdictOf(finding);
      const box = camera.boxOnScreen(finding.box);
      return { finding, verdict, box: verdict === "pass" ? box : widened(box) };
    });
  for (const { verdict, box } of placed.toReversed()) {
    if (verdict !== "pass") outline(context, box, 1, 4, "#000a");
    context.setLineDash(verdict === "review" ? [6, 4] : []);
    outline(
      context,
      box,
      verdict === "pass" ? 0 : 2,
      verdict === "pass" ? 1 : 2,
      LOOKS[verdict].colour,
    );
    context.setLineDash([]);
  }
  const picked = placed.filter(({ finding }) => finding === ruling.picked);
  for (const { box } of picked) outline(context, box, 5, 2, "#fff");
  if (!filters.labels) return;
  const marked = placed.filter(({ verdict }) => verdict !== "pass");
  const room = new Room(camera);
  const isRoomy = (/** @type {Box} */ box) => box[3] - box[1] > 5 * LABEL_HEIGHT_PX;
  for (const { box } of marked) if (!isRoomy(box)) room.take(box);
  const labelled =
    marked.length > MOST_LABELLED ? marked.filter(({ verdict }) => verdict === "fail") : marked;
  context.font = LARGE_FONT;
  for (const { finding, verdict, box } of new Set([
    ...picked,
    ...labelled.slice(0, MOST_LABELLED),
  ])) {
    const text = `${LOOKS[verdict].sign} ${nameOf(finding)} ${finding.value}`.trim();
    const width = textWidth(context, text) + 10;
    const x = Math.max(0, Math.min(box[0] - 4, camera.width - width));
    const label = [box[1] - LABEL_HEIGHT_PX - 8, box[3] + 8, Math.max(0, box[1]) + 4]
      .slice(0, isRoomy(box) ? 3 : 2)
      .map((y) => /** @type {Box} */ ([x, y, x + width, y + LABEL_HEIGHT_PX]))
      .find((each) => room.isFree(each));
    if (!label) continue;
    room.take(label);
    plate(context, text, label, LOOKS[verdict].colour);
  }
};

/** @param {Box} box @returns {Box} */
function widened([x0, y0, x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0].map((side) =>
    Math.max(0, Math.ceil((SMALLEST_PX - side) / 2)),
  );
  return [x0 - dx, y0 - dy, x1 + dx, y1 + dy];
}
