// The Teach tab: the brush's classes, and how well the model has learned them.

import { ask } from "../dialogs.js";
import { byId, counted, div, element, facts, span, swatch } from "../dom.js";
import { brush } from "../painting.js";
import { offerToSave } from "./save_model.js";

const HOW_TO = [
  "Paint five to ten short strokes on each kind of defect, faint ones too, and as many on everything that is good. Then press Teach.",
  "Where the result is wrong, paint on that place.",
];

/** @param {Desk} desk */
export function mountPainting(desk) {
  const { scene, signal } = desk;
  const { painting } = scene;
  const [size, useOthers] = ["brush-size", "use-others"].map((id) => byId(id, HTMLInputElement));
  size.oninput = () => painting.resizeBrush(2 ** size.valueAsNumber / brush.widthPx);
  useOthers.onchange = () => {
    brush.useOthers = useOthers.checked;
    scene.changed();
  };
  byId("add-label").onclick = () => addLabel(desk);
  byId("teach").onclick = () => {
    brush.isTeaching = true;
    desk.filter({ masks: true });
    return painting.teach(signal, !painting.isBusy);
  };
  byId("save-model").onclick = () => painting.trial && offerToSave(painting.trial);
  let [labelsShown, knowsOthers] = ["", false];

  scene.watch(() => {
    if (scene.tab !== "paint") return;
    if (!knowsOthers) painting.loadOthers();
    knowsOthers = true;
    if (brush.isTeaching) queueMicrotask(() => painting.teach(signal));
    size.valueAsNumber = Math.log2(brush.widthPx);
    byId("brush-text").textContent = `${Math.round(brush.widthPx)} px`;
    useOthers.checked = brush.useOthers;
    byId("others-filter").hidden = !painting.others.scans;
    byId("others-text").textContent =
      `Use the strokes on ${counted(painting.others.scans, "other scan")}`;
    byId("save-model", HTMLButtonElement).disabled = !painting.trial || !painting.isUpToDate;
    byId("teach").textContent = painting.isBusy ? "Teaching…" : "Teach";
    const counts = painting.labels.map((label) => strokeCount(painting, label));
    const state = JSON.stringify([
      painting.labels,
      counts,
      brush.label,
      painting.others.good_classes,
    ]);
    if (state !== labelsShown)
      byId("labels").replaceChildren(
        ...painting.labels.map((label, i) => labelLine(desk, label, i, counts[i])),
      );
    labelsShown = state;
    byId("lesson").ariaBusy = String(painting.isBusy);
    byId("lesson").replaceChildren(...lessonContent(painting));
  });
}

/** @param {Painting} painting @param {string} label */
function strokeCount({ strokes, others }, label) {
  const elsewhere =
    brush.useOthers && Object.hasOwn(others.labels, label) ? others.labels[label] : 0;
  return strokes.filter((stroke) => stroke.label === label).length + elsewhere;
}

/** @param {Desk} desk */
async function addLabel(desk) {
  const explanation =
    "Such as void or scratch. Different looks of one class are best painted as subclasses: void/faint, good/solder, good/background. Good is no defect.";
  const name = await ask("New class", explanation, {
    required: true,
    maxLength: 60,
    pattern: String.raw`\s*[^\s\/,][^\/,]*(\/\s*[^\s,][^,]*)?`,
    title: "A name, or class/subclass, without a comma",
  });
  if (name === null) return;
  desk.scene.painting.choose(
    name
      .toLowerCase()
      .split("/")
      .map((piece) => piece.trim())
      .join("/"),
  );
  desk.use("brush");
}

/** @param {Desk} desk @param {string} label @param {number} index @param {number} count */
function labelLine(desk, label, index, count) {
  const { painting } = desk.scene;
  const onclick = () => {
    painting.choose(label);
    desk.use("brush");
  };
  return element(
    "button",
    {
      className: "row",
      role: "radio",
      ariaLabel: label,
      ariaChecked: String(label === brush.label),
      onclick,
    },
    swatch(painting.colourOf(label)),
    span("clipped", label),
    span("spacer"),
    span("dim", counted(count, "stroke")),
    index < 9 && element("kbd", {}, String(index + 1)),
  );
}

/** @param {Painting} painting @returns {Node[]} */
function lessonContent(painting) {
  const { trial, failure } = painting;
  /** @param {string} className @param {string} text */
  const paragraph = (className, text) => element("p", { className }, text);
  if (failure) return [paragraph("warn", `${failure}.`)];
  if (!trial) return HOW_TO.map((text) => paragraph("dim", text));
  const warnings = trial.left_out.map((reason) => `Left out: ${reason}`);
  if (trial.is_unfamiliar)
    warnings.push("This scan is unlike those that were painted; paint on it too.");
  if (Object.values(trial.strokes_held_out).includes(null))
    warnings.push("The honest error needs two strokes or more in each class.");
  return [
    ...warnings.map((text) => paragraph("warn", text)),
    element("h2", {}, "Painted pixels that it gets wrong"),
    errorTable(trial),
    paragraph("dim", "Trust the last column: there, the model has seen none of the stroke."),
    element("h2", {}, "On this scan"),
    ...Object.entries(trial.blobs).flatMap(([name, blobs]) => {
      /** @param {number} px @param {1 | 2} power */
      const size = (px, power) => {
        const value = Number((px * (trial.pixel_size_mm ?? 1) ** power).toPrecision(3));
        return `${value.toLocaleString("en", { maximumSignificantDigits: 3 })} ${trial.pixel_size_mm ? "mm" : "px"}${power > 1 ? "²" : ""}`;
      };
      return [
        div(
          "row",
          swatch(painting.colourOf(name)),
          element("b", { className: "clipped" }, name),
          span("dim", counted(blobs.count, "blob")),
        ),
        facts({
          Longest: size(blobs.largest_px, 1),
          Largest: size(blobs.largest_px2, 2),
          Total: size(blobs.total_px2, 2),
        }),
      ];
    }),
  ];
}

/** @param {Trial} trial */
function errorTable({ leave_one_out, strokes_held_out }) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const line = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  /** @param {number | null} share */
  const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
  return element(
    "table",
    { id: "errors" },
    line("th", "Class", "Leave one out", "Stroke held out"),
    ...Object.keys(leave_one_out).map((name) =>
      line("td", name, percent(leave_one_out[name]), percent(strokes_held_out[name])),
    ),
  );
}
