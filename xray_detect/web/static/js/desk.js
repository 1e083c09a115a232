import { button, byId, div, element, span } from "./dom.js";
import { correct } from "./edits.js";
import { showOn } from "./layers/index.js";
import { FindingsList } from "./panels/findings_list.js";
import { PartsList } from "./panels/parts_list.js";
import { filters } from "./scene.js";
import { Stage } from "./stage.js";
import { brushTool, eraserTool } from "./tools/brush.js";
import { boxTool, calibrationTool, noteTool, rulerTool } from "./tools/draw.js";
import { selectTool } from "./tools/select.js";

/**
 * The toolbar. `make` is called each time that a tool is taken up. Some tools belong to a tab.
 * @type {{ name: string; title: string; key: string; make(desk: Desk): Tool; tab?: Tab }[]}
 */
export const TOOLS = [
  { name: "select", title: "Select", key: "v", make: (desk) => desk.selecting },
  { name: "box", title: "Add part", key: "b", make: boxTool, tab: "parts" },
  { name: "brush", title: "Brush", key: "g", make: brushTool, tab: "paint" },
  { name: "eraser", title: "Eraser", key: "z", make: eraserTool, tab: "paint" },
  { name: "note", title: "Note", key: "t", make: noteTool },
  { name: "ruler", title: "Ruler", key: "m", make: rulerTool },
  { name: "calibrate", title: "Calibrate", key: "k", make: calibrationTool },
];

let lastClass = "";

/** @typedef {{ stage: Stage; scene: Scene | null; signal: AbortSignal; close(): void }} SecondPane */

/** The scan that is being worked on, with its tools and perhaps a second pane beside it. */
export class Desk {
  /** @type {SecondPane | null} */
  second = null;
  #toolButtons = new Map(
    TOOLS.map(({ name, title, key }) => {
      const control = button(title, () => this.use(name));
      control.append(element("kbd", { ariaHidden: "true" }, key.toUpperCase()));
      return [name, control];
    }),
  );

  /** @param {Scene} scene @param {AbortSignal} signal ends when the page is left */
  constructor(scene, signal) {
    this.scene = scene;
    this.signal = signal;
    this.#mountToolbar();
    this.stage = new Stage(byId("image", HTMLCanvasElement), scene.extent, signal);
    this.stage.orient(filters.axes);
    this.stage.onMove.add(() => (filters.axes = this.stage.camera.axes));
    showOn(this.stage, scene);
    this.list = new PartsList(scene, this.stage);
    this.findings = scene.ruling && new FindingsList(scene.ruling, this.stage);
    this.selecting = selectTool(scene, this.stage);
    this.stage.layers.push((context, camera) => {
      if (this.stage.tool === this.selecting && camera === this.stage.camera)
        this.selecting.layer(context, camera);
    });
    this.stage.canvas.addEventListener("pointerleave", () => this.#unhover());
    byId("turn").onclick = () => this.stage.turn();
    byId("mirror").onclick = () => this.stage.mirror();
    this.#mountTabs();
    this.use(scene.tab === "paint" ? "brush" : "select");
  }

  /** @param {Tab} tab @returns {void} */
  show(tab, tool = tab === "paint" ? "brush" : "select") {
    this.scene.select([]);
    this.filter({ tab });
    this.use(tool);
  }

  /** The class that a drawn box gets: the one chosen last. */
  get newClass() {
    const { colours } = this.scene.review;
    return colours.has(lastClass) ? lastClass : [...colours.keys()][0];
  }

  /** @param {string | undefined} name */
  setClass(name) {
    if (!name) return;
    lastClass = name;
    filters.hiddenClasses.delete(name);
    correct(this.scene, { class_name: name });
  }

  /** @param {string | Tool} tool one of the toolbar's by its name, or any other */
  use(tool) {
    const { stage } = this;
    stage.cancelGesture();
    stage.tool.leave?.();
    const listed = TOOLS.find(({ name }) => name === tool) ?? TOOLS[0];
    if (listed.tab && listed.tab !== this.scene.tab) return this.show(listed.tab, listed.name);
    stage.tool = typeof tool === "string" ? listed.make(this) : tool;
    for (const [name, control] of this.#toolButtons) control.ariaPressed = String(name === tool);
    byId("hint").textContent = byId("hint").title = stage.tool.hint;
    stage.canvas.style.cursor = tool === "select" ? "grab" : "crosshair";
    stage.canvas.focus();
    this.#unhover();
  }

  /** @param {Partial<typeof filters>} changes */
  filter(changes) {
    Object.assign(filters, changes);
    this.scene.refilter();
    this.second?.scene?.refilter();
  }

  togglePanels() {
    if (this.second) byId("display-panel").classList.toggle("pinned");
    else byId("desk").classList.toggle("bare");
  }

  /** @param {Box} extent @param {Scene | null} scene @param {Node[]} controls @returns {SecondPane} */
  openSecond(extent, scene, ...controls) {
    this.second?.close();
    const life = new AbortController();
    const canvas = element("canvas", { id: "second-image" });
    const close = () => {
      life.abort();
      pane.remove();
      byId("desk").classList.remove("split");
      this.second = null;
      this.use("select");
    };
    const turning = [button("Turn", () => stage.turn()), button("Mirror", () => stage.mirror())];
    const pane = div(
      "pane",
      canvas,
      div(
        "pane-bar row",
        ...controls,
        ...turning,
        button("✕", close, { ariaLabel: "Close this pane" }),
      ),
    );
    byId("desk").className = "split";
    byId("stages").append(pane);
    this.stage.resized();
    const signal = AbortSignal.any([life.signal, this.signal]);
    const stage = new Stage(canvas, extent, signal);
    return (this.second = { stage, scene, signal, close });
  }

  #unhover() {
    this.scene.hovered = this.scene.painting.pointer = null;
    this.scene.repaint();
  }

  #mountTabs() {
    for (const control of byId("tabs").querySelectorAll("button")) {
      const tab = /** @type {Tab} */ (control.value);
      control.hidden = tab === "findings" && !this.scene.ruling;
      control.onclick = () => this.show(tab);
      this.scene.watch(() => {
        control.ariaSelected = String(tab === this.scene.tab);
        byId(`${tab}-tab`).hidden = tab !== this.scene.tab;
      });
    }
    this.scene.watch(() => {
      for (const { name, tab } of TOOLS)
        this.#toolButtons
          .get(name)
          ?.toggleAttribute("hidden", Boolean(tab && tab !== this.scene.tab));
    });
  }

  #mountToolbar() {
    const { review } = this.scene;
    const undo = button("Undo", () => review.undo(), { title: "Undo (Ctrl+Z)" });
    const redo = button("Redo", () => review.redo(), { title: "Redo (Ctrl+Y)" });
    const fit = button("Fit", () => this.stage.fit(), { title: "The whole scan (F)" });
    const panels = button("Panels", () => this.togglePanels(), {
      title: "Hide or show the panels (\\)",
    });
    byId("toolbar").append(...this.#toolButtons.values(), span("spacer"), undo, redo, fit, panels);
    this.scene.watch(() => {
      undo.disabled = !review.undoable.length;
      redo.disabled = !review.redoable.length;
    });
  }
}
