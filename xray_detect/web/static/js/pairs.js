// Placing a design by hand: three pads of it, and where each is in the radiograph.

import { labelScan, readDesign } from "./api.js";
import { button, byId, span } from "./dom.js";
import { boundsOf, centreOf, distance, unionOf } from "./geometry.js";
import { drawCross } from "./layers/marks.js";
import { drawPads, LIT_COLOUR, trace } from "./layers/pads.js";
import { LARGE_FONT, plate } from "./layers/text.js";
import { complain, whileSaying } from "./messages.js";
import { reopen } from "./navigation.js";
import { filters } from "./scene.js";

const PAIRS = 3;
const SNAP_PX = 14;

/** @param {() => Point[]} points @returns {Layer} */
const numberedLayer = (points) => (context, camera) => {
  context.font = LARGE_FONT;
  points().forEach((point, i) => {
    const [x, y] = camera.toScreen(point);
    drawCross(context, [x, y], LIT_COLOUR);
    plate(context, String(i + 1), [x + 8, y - 26, x + 26, y - 8], LIT_COLOUR);
  });
};

/** @param {Drawing} drawing */
const extentOf = (drawing) =>
  unionOf([...drawing.outline.map(boundsOf), ...drawing.pads.map((pad) => pad.box)]);

/** @param {Desk} desk @param {DesignCard} design */
export async function clickPairs(desk, design) {
  const drawn = await whileSaying(`Reading ${design.title}…`, readDesign(design));
  if (desk.signal.aborted) return;
  if (!drawn.pads.length) return complain(`${design.title} has no pads to click.`);
  /** In mm, as the design has them. @type {Point[]} */
  const onDesign = [];
  /** @type {Point[]} */
  const onImage = [];
  const pane = desk.openSecond(extentOf(drawn), null, span("clipped", design.title));
  const hadBoxes = filters.boxes;
  desk.filter({ boxes: false });

  const instruction = span("");
  const back = button("Take back", () => {
    (onImage.length >= onDesign.length ? onImage : onDesign).pop();
    update();
  });
  const place = button("Place the design", submit, { className: "primary" });
  const notice = byId("notice");
  notice.replaceChildren(instruction, span("spacer"), back, place);
  notice.hidden = false;

  function update() {
    const done = Math.min(onDesign.length, onImage.length);
    const next =
      onDesign.length > done
        ? "the same place in the radiograph"
        : `a pad in the design${done ? ", far from the others" : ""}`;
    instruction.textContent =
      done === PAIRS ? "All three pairs are set." : `Pair ${done + 1} of ${PAIRS}: click ${next}.`;
    place.disabled = done < PAIRS;
    back.disabled = !onDesign.length && !onImage.length;
    desk.stage.repaint();
    pane.stage.repaint();
  }

  async function submit() {
    const pairs = onDesign.map((design_mm, i) => ({ design_mm, image_px: onImage[i] }));
    place.disabled = true;
    await whileSaying(
      `Placing ${design.title}…`,
      labelScan(desk.scene.sheet, design, pairs),
    ).finally(update);
    if (!desk.signal.aborted) reopen();
  }

  /**
   * A second click on one side replaces the first.
   * @param {Point[]} points
   * @param {Point[]} partners
   * @param {Point | undefined} point
   */
  function set(points, partners, point) {
    if (point) points[Math.min(points.length, partners.length, PAIRS - 1)] = point;
    update();
  }

  /** @param {Point} at */
  function padAt(at) {
    const gaps = drawn.pads.map((pad) => distance(centreOf(pad.box), at));
    const nearest = gaps.reduce((best, gap, i) => (gap < gaps[best] ? i : best), 0);
    const { box } = drawn.pads[nearest];
    const reach = (box[2] - box[0]) / 2 + SNAP_PX / pane.stage.camera.scale;
    return gaps[nearest] < reach ? drawn.pads[nearest] : undefined;
  }

  const hint =
    "Turn and mirror the design until it looks like the radiograph. Then pick a wide triangle of pads.";
  desk.use({
    hint,
    hover: () => "crosshair",
    press: (at) => ({ click: () => set(onImage, onDesign, at) }),
  });
  pane.stage.tool = {
    hint,
    hover(at) {
      const pad = padAt(at);
      byId("readout").textContent = pad?.ref ? `${pad.ref}.${pad.name}` : "";
      return pad ? "pointer" : "grab";
    },
    press(at) {
      const pad = padAt(at);
      return { click: () => set(onDesign, onImage, pad && centreOf(pad.box)) };
    },
  };
  const marks = numberedLayer(() => onImage);
  desk.stage.layers.push(marks);
  pane.stage.layers = [
    (context, camera) => drawDesign(context, camera, drawn),
    numberedLayer(() => onDesign),
  ];
  pane.signal.addEventListener("abort", () => {
    desk.stage.layers = desk.stage.layers.filter((layer) => layer !== marks);
    notice.hidden = true;
    desk.filter({ boxes: hadBoxes });
  });
  update();
}

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Drawing} drawing */
function drawDesign(context, camera, drawing) {
  context.strokeStyle = "#9aa4b3";
  for (const ring of drawing.outline) {
    trace(context, camera, ring);
    context.stroke();
  }
  drawPads(context, camera, drawing.pads, true);
}
