import { byId, counted, element, span, swatch } from "../dom.js";
import { rowsFor } from "../find.js";
import { toggled } from "../tools/select.js";
import { RowWindow } from "./row_window.js";

const ROW_PX = 26;
let order = "name";

/** The list beside the image. */
export class PartsList {
  /** @type {Row[]} */
  rows = [];
  #find = byId("find", HTMLInputElement);
  #window = new RowWindow(byId("rows"), ROW_PX, (index) => this.#line(this.rows[index]));
  /** What the rows were made from. @type {unknown[]} */
  #sources = [];
  /** @type {Set<string> | null} */
  #selection = null;
  /** @type {Row | null} */
  #picked = null;

  /** @param {Scene} scene @param {Stage} stage */
  constructor(scene, stage) {
    this.scene = scene;
    this.stage = stage;
    const orders = byId("part-order", HTMLSelectElement);
    orders.value = order;
    orders.onchange = () => {
      order = orders.value;
      scene.changed();
      stage.canvas.focus();
    };
    this.#find.oninput = () => scene.select([]);
    this.#find.onkeydown = (event) => {
      const steps = new Map([
        ["Enter", event.shiftKey ? -1 : 1],
        ["ArrowDown", 1],
        ["ArrowUp", -1],
      ]);
      const step = steps.get(event.key);
      if (step) this.step(step);
      if (event.key === "Escape" || (event.key === "Enter" && this.rows.length === 1))
        stage.canvas.focus();
      if (step || event.key === "Escape") event.preventDefault();
    };
    byId("rows").onmouseleave = () => this.#hover(null);
    scene.watch(() => this.#update());
  }

  /** The row that is selected, or -1. */
  get current() {
    return this.rows.findIndex((row) => this.#isSelected(row));
  }

  /** @param {number} by */
  step(by) {
    const from = this.current < 0 && by < 0 ? 0 : this.current;
    this.go(this.rows.at((from + by) % this.rows.length));
  }

  /** @param {Row | undefined} row */
  go(row) {
    if (!row) return;
    this.#picked = row;
    this.scene.select(row.id ? [row.id] : [], row.pads);
    this.stage.flyTo(row.box);
  }

  clearSearch() {
    this.#find.value = "";
    this.scene.changed();
  }

  /** @param {Row} row */
  #isSelected(row) {
    return row.id
      ? this.scene.selection.has(row.id)
      : row === this.#picked && row.pads === this.scene.litPads;
  }

  /** @param {string | null} id */
  #hover(id) {
    this.scene.hovered = id;
    this.scene.repaint();
  }

  #update() {
    const { scene } = this;
    const text = this.#find.value.trim();
    const sources = [scene.shownParts, scene.drawing, scene.review.colours.size, text, order];
    if (sources.some((source, i) => source !== this.#sources[i])) {
      this.#sources = sources;
      this.rows = rowsFor(scene, text, order);
      scene.found = text ? new Set(this.rows.flatMap((row) => row.id ?? [])) : null;
      const checked = scene.shownParts.filter((part) => part.state !== "proposed").length;
      const empty = this.rows.filter((row) => row.footprint).length;
      const parts =
        counted(scene.shownParts.length, "part") +
        (checked ? `, ${checked} checked` : empty ? `, ${empty} empty` : "");
      byId("tally").textContent = text ? `${this.rows.length} found` : parts;
    }
    this.#window.show(this.rows.length, this.#emptyText());
    if (scene.selection !== this.#selection) this.#window.reveal(this.current);
    this.#selection = scene.selection;
  }

  #emptyText() {
    const noDesign = this.scene.sheet.mm_to_px
      ? ""
      : " References, values, pins and nets come from a design: see Label.";
    const noParts = this.scene.parts.length
      ? "The filters hide all parts."
      : "No parts. Press B to draw one.";
    return this.#find.value ? `Nothing matches.${noDesign}` : noParts;
  }

  /** @param {Row} row */
  #line(row) {
    const line = element(
      "div",
      {
        className: "row",
        role: "option",
        ariaSelected: String(this.#isSelected(row)),
        title: `${row.title} ${row.detail}`,
      },
      swatch(row.colour),
      span("title clipped", row.title),
      span("detail clipped dim", row.detail),
      span(row.tail === "✓" ? "good" : "dim", row.tail),
    );
    line.onmouseenter = () => this.#hover(row.id ?? null);
    // On the press, since a stored edit may replace this line before the release.
    line.onmousedown = (event) => {
      event.preventDefault();
      this.stage.canvas.focus();
      if (row.id && (event.shiftKey || event.ctrlKey || event.metaKey))
        this.scene.select(toggled(this.scene.selection, row.id));
      else this.go(row);
    };
    return line;
  }
}
