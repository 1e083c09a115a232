import { readOtherStrokes, trialTiles, tryPainting } from "./api.js";
import { clamp } from "./geometry.js";
import { reasonOf } from "./messages.js";
import { outlined } from "./paints.js";
import { Tiles } from "./tiles.js";

const GOOD_COLOURS = ["#52d68a", "#4db5ff", "#b6e354", "#3fd8d0"];
const DEFECT_COLOURS = ["#ff4fa3", "#ffb02e", "#b48cff", "#ff6e54", "#ffe600", "#f2a9ff"];
const TINT = 0.22;

/** It holds from scan to scan. */
export const brush = {
  label: "defect",
  widthPx: 7,
  /** Those that were asked for, whether or not they have strokes. */
  addedLabels: new Set(["good", "defect"]),
  useOthers: true,
  /** Once it is on, each stroke teaches again. */
  isTeaching: false,
};

/** @param {string} label */
export const classOf = (label) => label.split("/")[0];

/** A scan's strokes, and what a model makes of it that has learned from them. */
export class Painting {
  /** From first to last. @type {Stroke[]} */
  strokes = [];
  /** The stroke under the pointer. @type {Stroke | null} */
  wet = null;
  /** Those that the eraser has touched in this drag. @type {Set<string>} */
  erased = new Set();
  /** Where the tool's outline is drawn. @type {Point | null} */
  pointer = null;
  /** @type {OtherStrokes} */
  others = { scans: 0, labels: {}, good_classes: ["good"] };
  /** @type {Trial | null} */
  trial = null;
  /** @type {Tiles | null} */
  mask = null;
  paint = outlined([]);
  failure = "";
  isBusy = false;
  #taughtOn = "";

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
  }

  /** The good ones first. */
  get labels() {
    const painted = [
      ...this.strokes.map((stroke) => stroke.label),
      ...Object.keys(this.others.labels),
    ];
    return [...new Set([...brush.addedLabels, ...painted])].sort(
      (a, b) => Number(this.isGood(b)) - Number(this.isGood(a)) || a.localeCompare(b),
    );
  }

  /** @param {string} label */
  isGood(label) {
    return this.others.good_classes.includes(classOf(label));
  }

  /** Cool for what is good, and warm for defects. @param {string} label */
  colourOf(label, labels = this.labels) {
    const isGood = this.isGood(label);
    const colours = isGood ? GOOD_COLOURS : DEFECT_COLOURS;
    const alike = labels.filter((other) => this.isGood(other) === isGood);
    const own = alike.includes(label) ? label : alike.find((other) => classOf(other) === label);
    return colours[Math.max(0, alike.indexOf(own ?? "")) % colours.length];
  }

  /** @param {string | undefined} label */
  choose(label) {
    if (!label) return;
    brush.addedLabels.add((brush.label = label));
    this.scene.changed();
  }

  /** @param {number} factor */
  resizeBrush(factor) {
    brush.widthPx = clamp(brush.widthPx * factor, 1, 64);
    this.scene.changed();
  }

  async loadOthers() {
    this.others = await readOtherStrokes(this.scene.sheet);
    this.scene.changed();
  }

  /** @param {Item[]} items */
  update(items) {
    this.strokes = items.filter((item) => item.kind === "stroke").sort((a, b) => a.order - b.order);
  }

  get isUpToDate() {
    return !this.isBusy && this.#taughtOn === this.#basis();
  }

  /** One request at a time; strokes that come meanwhile get the next. @param {AbortSignal} signal */
  async teach(signal, again = false) {
    if (again) this.#taughtOn = "";
    if (this.isBusy || this.isUpToDate || signal.aborted) return;
    const { scene } = this;
    [this.isBusy, this.#taughtOn] = [true, this.#basis()];
    scene.changed();
    try {
      await scene.review.stored;
      const trial = await tryPainting(scene.sheet, !brush.useOthers);
      this.mask = Tiles.ofMask(scene.sheet.pixels, trialTiles(trial), () => scene.repaint());
      this.paint = outlined(
        trial.class_names.map((name) => ({ colour: this.colourOf(name), tint: TINT })),
      );
      [this.trial, this.failure] = [trial, ""];
    } catch (error) {
      [this.trial, this.mask, this.failure] = [null, null, reasonOf(error)];
    }
    this.isBusy = false;
    scene.changed();
  }

  #basis() {
    return [brush.useOthers, this.scene.pixelSize?.mm, ...this.strokes.map(({ id }) => id)].join();
  }
}
