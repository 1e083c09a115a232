import { byId, counted, div, element, span, swatch } from "../dom.js";
import { rowsFor } from "../find.js";
import { toggled } from "../tools/select.js";

const ROW_PX = 26;
let order = "name";

/** The list beside the image. Only the rows in sight exist, so a board's size does not matter. */
export class PartsList {
  /** @type {Row[]} */
  rows = [];
  #find = byId("find", HTMLInputElement);
  #scroller = byId("rows");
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
    this.#scroller.onscroll = () => this.#draw();
    this.#scroller.onmouseleave = () => this.#hover(null);
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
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
    this.#draw();
    if (scene.selection !== this.#selection && this.current >= 0) {
      const [top, { scrollTop, clientHeight }] = [this.current * ROW_PX, this.#scroller];
      if (top < scrollTop || top + ROW_PX > scrollTop + clientHeight)
        this.#scroller.scrollTop = top - clientHeight / 2;
    }
    this.#selection = scene.selection;
  }

  #draw() {
    const sheet = /** @type {HTMLElement} */ (this.#scroller.firstElementChild);
    sheet.style.height = `${this.rows.length * ROW_PX}px`;
    const first = Math.floor(this.#scroller.scrollTop / ROW_PX);
    const inSight = this.rows.slice(
      first,
      first + Math.ceil(this.#scroller.clientHeight / ROW_PX) + 1,
    );
    sheet.replaceChildren(...inSight.map((row, i) => this.#line(row, first + i)));
    if (this.rows.length) return;
    const noDesign = this.scene.sheet.mm_to_px
      ? ""
      : " References, values, pins and nets come from a design: see Label.";
    const noParts = this.scene.parts.length
      ? "The filters hide all parts."
      : "No parts. Press B to draw one.";
    sheet.append(div("blank dim", this.#find.value ? `Nothing matches.${noDesign}` : noParts));
  }

  /** @param {Row} row @param {number} index */
  #line(row, index) {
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
    line.style.top = `${index * ROW_PX}px`;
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
