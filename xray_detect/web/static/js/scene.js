import { readPads, scanTiles } from "./api.js";
import { UPRIGHT } from "./camera.js";
import { reasonOf } from "./messages.js";
import { Painting } from "./painting.js";
import { Review } from "./review.js";
import { Ruling } from "./ruling.js";
import { Tiles } from "./tiles.js";

const COLOUR_UNTIL_KNOWN = "#cccccc";

/** What the analyst chose to see. It holds from scan to scan. */
export const filters = {
  boxes: true,
  labels: true,
  pads: false,
  masks: true,
  passes: false,
  /** @type {Tab} */
  tab: "findings",
  inverted: false,
  axes: UPRIGHT,
  /** @type {Side} */
  side: "both",
  /** @type {Set<string>} */
  hiddenClasses: new Set(),
  /** null for the scan's own threshold. @type {number | null} */
  minScore: null,
};

/** @param {Part} part @param {"ref" | "value" | "footprint" | "side"} name */
export const attribute = (part, name) => String(part.attributes[name] ?? "");

/** @param {string} side */
export const isSideShown = (side) =>
  filters.side === "both" || !side || side === "both" || side === filters.side;

/** One scan as it is shown: its review, its tone, and what is picked out in it. */
export class Scene {
  /** @type {Set<string>} */
  selection = new Set();
  /** @type {string | null} */
  hovered = null;
  /** The ids that a search found, which dims the rest. @type {Set<string> | null} */
  found = null;
  /** @type {Pad[]} */
  litPads = [];
  /** Shapes in the middle of a drag, which are not edits yet. @type {Map<string, Shape>} */
  draft = new Map();
  /** @type {Drawing | null} */
  drawing = null;
  /** Parts that count: not deleted, and scoring enough. @type {Part[]} */
  parts = [];
  /** Those of them that pass the filters. @type {Part[]} */
  shownParts = [];
  /** @type {Mark[]} */
  marks = [];
  /** @type {Set<() => void>} */
  onChange = new Set();
  /** @type {Set<() => void>} */
  onRepaint = new Set();

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    this.warnings = [...sheet.warnings];
    /** @type {Box} */
    this.extent = [0, 0, sheet.pixels.width, sheet.pixels.height];
    this.review = new Review(sheet, (itemsChanged) =>
      itemsChanged ? this.refilter() : this.changed(),
    );
    this.tiles = new Tiles(sheet.pixels, scanTiles(sheet), () => this.repaint());
    this.ruling = sheet.inspection && new Ruling(this, sheet.inspection);
    this.painting = new Painting(this);
    /** @type {Tone} */
    this.tone = {
      low: sheet.pixels.window[0],
      high: sheet.pixels.window[1],
      gamma: 1,
      inverted: filters.inverted,
    };
    this.refilter();
  }

  /** What the analyst is working on, which is also what is drawn. @returns {Tab} */
  get tab() {
    return filters.tab === "findings" && !this.ruling ? "parts" : filters.tab;
  }

  get isReviewed() {
    return this.review.items.has("reviewed");
  }

  get minScore() {
    return filters.minScore ?? this.sheet.min_score;
  }

  /** @returns {{ mm: number; source: string } | null} */
  get pixelSize() {
    const calibration = this.review.items.get("calibration");
    if (calibration?.kind === "calibration")
      return { mm: calibration.pixel_size_mm, source: "calibration" };
    const { pixel_size_mm: mm, pixel_size_source: source } = this.sheet;
    return mm ? { mm, source: source ?? "" } : null;
  }

  get selected() {
    return [...this.selection].map((id) => /** @type {Shape} */ (this.review.items.get(id)));
  }

  get selectedParts() {
    return this.selected.filter((shape) => shape.kind === "part");
  }

  /** @param {string} className */
  colourOf(className) {
    return this.review.colours.get(className) ?? COLOUR_UNTIL_KNOWN;
  }

  /**
   * A guessed scale never passes for a measurement.
   * @param {number[]} lengthsPx
   */
  lengthText(...lengthsPx) {
    const size = this.pixelSize;
    if (!size) return `${lengthsPx.map((length) => length.toFixed(1)).join(" × ")} px`;
    const estimated = size.source === "estimate";
    const digits = estimated ? 1 : size.mm < 0.01 ? 3 : 2;
    return `${estimated ? "about " : ""}${lengthsPx.map((length) => (length * size.mm).toFixed(digits)).join(" × ")} mm`;
  }

  async loadDrawing() {
    if (!this.sheet.mm_to_px) return;
    try {
      this.drawing = await readPads(this.sheet);
    } catch (error) {
      this.warnings.push(reasonOf(error));
    }
    this.changed();
  }

  /** @param {Partial<Tone>} changes */
  setTone(changes) {
    const tone = { ...this.tone, ...changes };
    if (tone.high > tone.low) this.tone = tone;
    filters.inverted = tone.inverted;
    this.changed();
  }

  /** @param {Iterable<string>} ids @param {Pad[]} litPads */
  select(ids, litPads = []) {
    this.selection = new Set(ids);
    this.litPads = litPads;
    if (this.selectedParts.length && this.tab !== "parts") filters.tab = "parts";
    this.changed();
  }

  /** @param {Shape[]} shapes */
  preview(shapes) {
    this.draft = new Map(shapes.map((shape) => [shape.id, shape]));
    this.repaint();
  }

  refilter() {
    const [items, { minScore, isReviewed }] = [[...this.review.items.values()], this];
    this.parts = items
      .filter((item) => item.kind === "part")
      .filter((part) =>
        part.state === "proposed"
          ? !isReviewed && (part.score ?? 1) >= minScore
          : part.state !== "deleted",
      );
    this.shownParts = this.parts.filter(
      (part) => !filters.hiddenClasses.has(part.class_name) && isSideShown(attribute(part, "side")),
    );
    this.marks = items.filter((item) => item.kind === "note" || item.kind === "ruler");
    this.ruling?.update(items);
    this.painting.update(items);
    const present = new Set([...this.parts, ...this.marks].map((shape) => shape.id));
    this.selection = new Set([...this.selection].filter((id) => present.has(id)));
    this.changed();
  }

  /**
   * Calls a panel now, and after each change.
   * @param {() => void} update
   */
  watch(update) {
    this.onChange.add(update);
    update();
  }

  changed() {
    for (const listener of this.onChange) listener();
    this.repaint();
  }

  repaint() {
    for (const listener of this.onRepaint) listener();
  }
}
