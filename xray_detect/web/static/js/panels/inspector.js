// What is selected, and what can be done with it.

import { button, byId, counted, div, element, facts, heading, span, swatch } from "../dom.js";
import { accept, add, calibrate, correct, newPart, remove, rename, writeNote } from "../edits.js";
import { distance } from "../geometry.js";
import { attribute } from "../scene.js";
import { pickClass } from "./class_picker.js";

/** @param {Desk} desk */
export function mountInspector(desk) {
  const { scene } = desk;
  /** @type {unknown[]} */
  let shown = [];
  scene.watch(() => {
    // Rebuilding for no reason would swallow a click that is under way.
    const sources = [scene.shownParts, scene.selection, scene.review.colours.size];
    if (sources.every((source, i) => source === shown[i])) return;
    shown = sources;
    byId("inspector").replaceChildren(...contentOf(desk));
  });
}

/** @param {Desk} desk @returns {Node[]} */
function contentOf(desk) {
  const { scene } = desk;
  const [shapes, parts, { sheet, litPads }] = [scene.selected, scene.selectedParts, scene];
  const [first] = shapes;
  const deletion = button("Delete", () => remove(scene), { title: "Delete (Del)" });
  const footprint = !first && desk.list.rows[desk.list.current]?.footprint;
  if (footprint) return emptyContent(scene, footprint);
  if (!first && litPads.length === 1) {
    return [
      heading(`${litPads[0].ref}, pin ${litPads[0].name}`),
      facts({ Net: litPads[0].net, Side: litPads[0].side }),
    ];
  }
  if (!first) {
    const { width, height, number_type } = sheet.pixels;
    const depth = { uint8: "8 bits", uint16: "16 bits", float32: "full range" }[number_type];
    const labels = sheet.mm_to_px
      ? "from a design"
      : sheet.status === "labelled"
        ? "from a model or dataset"
        : "";
    const field = scene.pixelSize ? scene.lengthText(width, height) : "";
    return [
      heading("This scan"),
      facts({
        Image: `${width} × ${height} px, ${depth}`,
        Field: field,
        Labels: labels,
        ...sheet.columns,
      }),
    ];
  }
  if (shapes.length === 1 && first.kind === "note") {
    return [
      heading("Note"),
      element("p", {}, first.text),
      div(
        "row actions",
        button("Edit", () => writeNote(scene, first)),
        deletion,
      ),
    ];
  }
  if (shapes.length === 1 && first.kind === "ruler") {
    const length = scene.lengthText(distance(first.start_px, first.end_px));
    return [
      heading("Ruler"),
      facts({ Length: length }),
      div(
        "row actions",
        button("Set its length…", () => calibrate(scene, first)),
        deletion,
      ),
    ];
  }
  const actions = div(
    "row actions",
    button("Accept", () => accept(scene), {
      title: "Accept (A)",
      disabled: parts.every((part) => part.state !== "proposed"),
    }),
    button("Class…", () => pickClass(desk), {
      title: "Change the class (C)",
      disabled: !parts.length,
    }),
    button("Name…", () => rename(scene), {
      title: "Give it a reference (F2)",
      disabled: parts.length !== 1,
    }),
    deletion,
  );
  if (shapes.length > 1 || first.kind !== "part")
    return [heading(`${counted(shapes.length, "item")} selected`), actions];
  return [...partContent(scene, first), actions];
}

/** @param {Scene} scene @param {Part} part */
function partContent(scene, part) {
  const [x0, y0, x1, y1] = part.box_xyxy_px;
  const [ref, side] = [attribute(part, "ref"), attribute(part, "side")];
  const state = span(part.state === "proposed" ? "dim" : "good", part.state);
  const ignored = element("input", {
    type: "checkbox",
    checked: part.ignored,
    onchange: () => correct(scene, { ignored: ignored.checked }),
  });
  return [
    div(
      "row",
      swatch(scene.colourOf(part.class_name)),
      heading(ref || part.class_name),
      span("spacer"),
      state,
    ),
    facts({
      Class: ref && part.class_name,
      Value: attribute(part, "value"),
      Footprint: attribute(part, "footprint"),
      Side: side,
      Score: part.score?.toFixed(2),
      Size: scene.lengthText(x1 - x0, y1 - y0),
    }),
    element(
      "label",
      { className: "row dim", title: "For a sliver at the border, or a part that cannot be told" },
      ignored,
      "Leave out of training",
    ),
  ];
}

/** @param {Scene} scene @param {Footprint} footprint */
function emptyContent(scene, { box, class_name, attributes }) {
  const restore = () => add(scene, [{ ...newPart(scene, box, class_name), attributes }]);
  return [
    heading(attributes.ref),
    element(
      "p",
      { className: "dim" },
      "The design has a footprint here, and no part is labelled on it.",
    ),
    facts({
      Class: class_name,
      Value: attributes.value,
      Footprint: attributes.footprint,
      Side: attributes.side,
    }),
    div("row actions", button("The part is there", restore)),
  ];
}
