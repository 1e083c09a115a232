// Window, level, gamma and inversion.

import { byId } from "../dom.js";

const CLIPPED_SHARE = 0.005;
const DRAG_PX_PER_WINDOW = 300;

/** @param {number} value @param {number} range of all such values, which says how many digits matter */
export const roundedWithin = (value, range) =>
  Number(value.toFixed(Math.min(20, Math.max(0, Math.ceil(2 - Math.log10(range))))));

/**
 * Stretches what is in view: the way to see into a shield or under a BGA.
 * @param {Scene} scene
 * @param {Stage} stage
 */
export function autoWindow(scene, stage) {
  const sample = scene.tiles.sample(stage.camera);
  const clipped = Math.floor(sample.length * CLIPPED_SHARE);
  scene.setTone({ low: sample[clipped], high: sample[sample.length - 1 - clipped] });
}

/**
 * As in medical viewers: across for the window, up and down for the level.
 * @param {Scene} scene
 * @returns {Tool["press"]}
 */
export const dragWindow = (scene) => (_, press) => {
  const { low, high } = scene.tone;
  return {
    move(_, event) {
      const level =
        (low + high) / 2 + ((event.clientY - press.clientY) / DRAG_PX_PER_WINDOW) * (high - low);
      const half = ((high - low) / 2) * 3 ** ((event.clientX - press.clientX) / DRAG_PX_PER_WINDOW);
      scene.setTone({ low: level - half, high: level + half });
    },
  };
};

/** @param {Scene} scene @param {Stage} stage */
export function mountTone(scene, stage) {
  const { range, window: initial } = scene.sheet.pixels;
  const [level, width, gamma] = ["level", "window", "gamma"].map((id) =>
    byId(id, HTMLInputElement),
  );
  const histogram = byId("histogram", HTMLCanvasElement);
  level.onchange = width.onchange = () => {
    const half = width.valueAsNumber / 2;
    scene.setTone({ low: level.valueAsNumber - half, high: level.valueAsNumber + half });
  };
  gamma.oninput = () => scene.setTone({ gamma: 2 ** gamma.valueAsNumber });
  byId("auto-window").onclick = () => autoWindow(scene, stage);
  byId("reset-window").onclick = () =>
    scene.setTone({ low: initial[0], high: initial[1], gamma: 1 });
  byId("invert").onclick = () => scene.setTone({ inverted: !scene.tone.inverted });
  stage.pressSecondary = dragWindow(scene);

  histogram.onpointerdown = (press) => {
    /** @param {PointerEvent} event */
    const valueAt = (event) =>
      range[0] + (event.offsetX / histogram.clientWidth) * (range[1] - range[0]);
    const end = valueAt(press) < (scene.tone.low + scene.tone.high) / 2 ? "low" : "high";
    histogram.setPointerCapture(press.pointerId);
    histogram.onpointermove = (event) => event.buttons && scene.setTone({ [end]: valueAt(event) });
    scene.setTone({ [end]: valueAt(press) });
  };

  /** @type {Tone | null} */
  let shown = null;
  scene.watch(() => {
    if (scene.tone === shown) return;
    const { low, high } = (shown = scene.tone);
    level.value = String(roundedWithin((low + high) / 2, high - low));
    width.value = String(roundedWithin(high - low, high - low));
    gamma.valueAsNumber = Math.log2(shown.gamma);
    byId("invert").ariaPressed = String(shown.inverted);
    drawHistogram(histogram, scene.sheet.pixels, shown);
  });
}

/** @param {HTMLCanvasElement} canvas @param {Pixels} pixels @param {Tone} tone */
function drawHistogram(canvas, { histogram, range }, tone) {
  const [barPx, height] = [3, 120];
  Object.assign(canvas, { width: histogram.length * barPx, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [left, right] = [tone.low, tone.high].map(
    (value) => ((value - range[0]) / (range[1] - range[0])) * (canvas.width - 4),
  );
  Object.assign(context, { fillStyle: "#5aa9ff28" }).fillRect(left, 0, right - left, height);
  context.fillStyle = "#9aa4b3";
  const most = histogram.toSorted((a, b) => b - a)[2] || 1; // saturated black and white would flatten the rest
  histogram.forEach((count, bin) =>
    context.fillRect(bin * barPx, height, barPx, -0.92 * height * Math.sqrt(count / most)),
  );
  context.fillStyle = "#5aa9ff";
  for (const x of [left, right]) context.fillRect(x, 0, 4, height);
}
