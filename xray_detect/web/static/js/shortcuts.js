import { TOOLS } from "./desk.js";
import { openDialog } from "./dialogs.js";
import { byId, div, element, span } from "./dom.js";
import * as edits from "./edits.js";
import { pickClass } from "./panels/class_picker.js";
import { overrule } from "./panels/overruling.js";
import { autoWindow } from "./panels/tone.js";
import { filters } from "./scene.js";

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_PX = 80;
const NEW_BOX_PX = 30;
const MOUSE = [
  ["Zoom", "Wheel"],
  ["Pan with any tool", "Space+drag"],
  ["Window and level", "Right drag"],
  ["Select many", "Shift+drag"],
];

/** @param {Desk} desk @returns {Shortcut[]} */
function lookingKeys(desk) {
  const { scene, stage, list } = desk;
  /** @type {Record<Side, Side>} */
  const nextSide = { both: "top", top: "bottom", bottom: "both" };
  /** @param {number} by */
  const step = (by) => (scene.tab === "findings" ? desk.findings : list)?.step(by);
  function find() {
    if (scene.tab === "paint") desk.show("parts");
    byId(scene.tab === "findings" ? "find-finding" : "find", HTMLInputElement).select();
  }
  return [
    { keys: ["/", "Ctrl+f"], does: "Find", run: find },
    { keys: ["n"], does: "Next part or finding", run: () => step(1) },
    { keys: ["p"], does: "Previous one", run: () => step(-1) },
    { keys: ["]"], does: "Next scan", run: () => byId("next-scan").click() },
    { keys: ["["], does: "Previous scan", run: () => byId("previous-scan").click() },
    { keys: ["+", "="], does: "Zoom in", run: () => stage.zoom(1.5) },
    { keys: ["-"], does: "Zoom out", run: () => stage.zoom(1 / 1.5) },
    { keys: ["f"], does: "Whole scan", run: () => stage.fit() },
    { keys: ["r"], does: "Turn", run: () => stage.turn() },
    { keys: ["Shift+r"], does: "Mirror", run: () => stage.mirror() },
    { keys: ["w"], does: "Window for this view", run: () => autoWindow(scene, stage) },
    { keys: ["i"], does: "Invert", run: () => scene.setTone({ inverted: !scene.tone.inverted }) },
    { keys: ["h"], does: "Boxes on or off", run: () => desk.filter({ boxes: !filters.boxes }) },
    { keys: ["l"], does: "Labels on or off", run: () => desk.filter({ labels: !filters.labels }) },
    { keys: ["o"], does: "Pads on or off", run: () => desk.filter({ pads: !filters.pads }) },
    { keys: ["y"], does: "Mask on or off", run: () => desk.filter({ masks: !filters.masks }) },
    {
      keys: ["s"],
      does: "Top, bottom or both",
      run: () => desk.filter({ side: nextSide[filters.side] }),
    },
    { keys: ["\\"], does: "Panels on or off", run: () => desk.togglePanels() },
  ];
}

/** @param {Desk} desk @returns {Shortcut[]} */
function editingKeys(desk) {
  const { scene, stage, list } = desk;
  const { camera } = stage;
  /**
   * A pixel of the scan, or of the screen if that is more.
   * @param {KeyboardEvent} event
   * @returns {Point}
   */
  const step = ({ key }) => [
    ARROWS[key][0] * Math.ceil(1 / camera.scale),
    ARROWS[key][1] * Math.ceil(1 / camera.scale),
  ];
  /** @param {KeyboardEvent} event */
  function resize(event) {
    const [wider, taller] = step(event);
    edits.resize(scene, camera.isOnItsSide ? [taller, wider] : [wider, taller]);
  }
  /** @param {KeyboardEvent} event */
  function moveOrPan(event) {
    if (scene.selection.size)
      return scene.review.edit(edits.moved(scene, scene.selected, camera.direction(step(event))));
    const [dx, dy] = camera
      .direction(ARROWS[event.key])
      .map((unit) => (unit * PAN_PX) / camera.scale);
    stage.moveTo([camera.centre[0] + dx, camera.centre[1] + dy], camera.scale);
  }
  /** @param {(scene: Scene) => void} edit */
  const thenNext = (edit) => () => {
    const next =
      scene.selection.size === 1 && list.current >= 0 ? list.rows[list.current + 1] : undefined;
    edit(scene);
    list.go(next);
  };
  function addAtCentre() {
    const [[x, y], half] = [camera.centre, NEW_BOX_PX / camera.scale];
    edits.add(scene, [
      edits.newPart(scene, [x - half, y - half, x + half, y + half], desk.newClass),
    ]);
  }
  function stepBack() {
    const wasIdle = stage.tool === desk.selecting && !scene.draft.size;
    desk.use("select");
    if (wasIdle && scene.selection.size + scene.litPads.length) scene.select([]);
    else if (wasIdle) list.clearSearch();
  }
  /** @param {number} index */
  function chooseClass(index) {
    if (scene.tab !== "paint") return desk.setClass([...scene.review.colours.keys()][index]);
    scene.painting.choose(scene.painting.labels[index]);
    desk.use("brush");
  }
  return [
    ...TOOLS.map(({ name, title, key }) => ({
      keys: [key],
      does: title,
      run: () => desk.use(name),
    })),
    { keys: ["e"], does: "Add a part mid-view", run: addAtCentre },
    { keys: Object.keys(ARROWS), shown: "Arrows", does: "Move, or pan", run: moveOrPan },
    {
      keys: Object.keys(ARROWS).map((key) => `Shift+${key}`),
      shown: "Shift+Arrows",
      does: "Resize",
      run: resize,
    },
    { keys: ["a"], does: "Accept, and go on", run: thenNext(edits.accept) },
    { keys: ["x"], does: "Delete, and go on", run: thenNext(edits.remove) },
    { keys: ["Delete", "Backspace"], does: "Delete", run: () => edits.remove(scene) },
    { keys: ["c"], does: "Choose a class", run: () => pickClass(desk) },
    {
      keys: [..."123456789"],
      shown: "1 to 9",
      does: "The first classes",
      run: (event) => chooseClass(Number(event.key) - 1),
    },
    { keys: ["F2"], does: "Give a reference", run: () => edits.rename(scene) },
    { keys: ["d"], does: "Duplicate", run: () => edits.duplicate(scene) },
    {
      keys: ["Ctrl+a"],
      does: "Select all listed",
      run: () => scene.select(list.rows.flatMap((row) => row.id ?? [])),
    },
    { keys: ["Escape"], does: "Cancel, or deselect", run: stepBack },
    { keys: ["Ctrl+z"], does: "Undo", run: () => scene.review.undo() },
    { keys: ["Ctrl+y", "Ctrl+Shift+z"], does: "Redo", run: () => scene.review.redo() },
    {
      keys: ["Ctrl+Enter"],
      does: "Mark as reviewed",
      run: () => byId("reviewed").hidden || edits.toggleReviewed(scene),
    },
  ];
}

/** @param {Desk} desk @returns {Shortcut[]} */
function judgingKeys({ scene: { ruling, painting } }) {
  return [
    {
      keys: ["u"],
      does: "Overrule the finding",
      run: () => ruling?.picked && overrule(ruling, ruling.picked),
    },
    { keys: ["Shift+u"], does: "Overrule the board", run: () => ruling && overrule(ruling, null) },
    { keys: [","], does: "Finer brush", run: () => painting.resizeBrush(1 / Math.SQRT2) },
    { keys: ["."], does: "Broader brush", run: () => painting.resizeBrush(Math.SQRT2) },
  ];
}

/**
 * Shift and AltGr count only where they do not make the character itself.
 * @param {KeyboardEvent} event
 */
function chordOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isCharacterShift = /^[^a-z]$/.test(key);
  const control = (event.ctrlKey || event.metaKey) && !(event.altKey && isCharacterShift);
  return `${event.altKey && !isCharacterShift ? "Alt+" : ""}${control ? "Ctrl+" : ""}${event.shiftKey && !isCharacterShift ? "Shift+" : ""}${key}`;
}

/** @param {KeyboardEvent} event */
function isForAField({ target, key }) {
  if (target instanceof HTMLInputElement && ["range", "checkbox"].includes(target.type))
    return key in ARROWS;
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}

/** @param {Desk} desk */
export function mountShortcuts(desk) {
  /** @type {Shortcut[]} */
  const shortcuts = [
    ...lookingKeys(desk),
    ...editingKeys(desk),
    ...judgingKeys(desk),
    { keys: ["?"], does: "These keys", run: showHelp },
  ];
  function showHelp() {
    const keyLines = shortcuts.map(({ keys, shown, does }) => [
      does,
      shown ?? keys[0].replace(/\b[a-z]$/, (letter) => letter.toUpperCase()),
    ]);
    const lines = [...MOUSE, ...keyLines].map(([does, key]) =>
      div("", span("", does), element("kbd", {}, key)),
    );
    openDialog("Mouse and keys", div("keys", ...lines)).className = "wide";
  }
  byId("help").onclick = showHelp;
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.defaultPrevented || isForAField(event) || document.querySelector("dialog[open]"))
      return;
    const shortcut = shortcuts.find(({ keys }) => keys.includes(chordOf(event)));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run(event);
  }
  addEventListener("keydown", onKey, { signal: desk.signal });
}
