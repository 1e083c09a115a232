// The line under the image, the notice above it, and the header's state.

import { openLabelDialog } from "../bring.js";
import { button, byId, element } from "../dom.js";
import { contains } from "../geometry.js";
import { filters } from "../scene.js";

const SOURCES = new Map([
  ["tag", "from the file"],
  ["design", "from the design"],
  ["user", "as given"],
  ["calibration", "calibrated"],
  ["estimate", "estimated"],
]);

/** @param {Desk} desk */
export function mountStatus(desk) {
  const { scene, stage } = desk;
  stage.onMove.add(() => {
    byId("zoom").textContent = `${Number((stage.camera.scale * 100).toPrecision(3))}%`;
    byId("mirror").ariaPressed = String(stage.camera.isMirrored);
  });
  stage.onPointer.add(() => (byId("readout").textContent = readout(scene, stage.pointer)));
  let noticeShown = "";
  scene.watch(() => {
    const { pixelSize, review, isReviewed } = scene;
    const digits = pixelSize?.source === "estimate" ? 2 : 4;
    const scale =
      pixelSize &&
      `${Number((pixelSize.mm * 1000).toPrecision(digits))} µm/px ${SOURCES.get(pixelSize.source) ?? ""}`;
    byId("pixel-size").textContent = scale ?? "No scale";
    const saving = {
      stored: review.revision ? "Saved" : "",
      storing: "Saving…",
      failing: "Not saved",
    }[review.status];
    Object.assign(byId("saving"), {
      textContent: saving,
      className: review.status === "failing" ? "bad" : "dim",
    });
    Object.assign(byId("reviewed"), {
      textContent: isReviewed ? "✓ Reviewed" : "Mark reviewed",
      ariaPressed: String(isReviewed),
    });
    const notice = `${scene.warnings.length} ${scene.tab}`;
    if (notice !== noticeShown) showNotice(desk);
    noticeShown = notice;
    byId("reviewed").hidden = scene.tab !== "parts";
  });
}

/** @param {Scene} scene @param {Point | null} at */
function readout(scene, at) {
  if (!at || !contains(scene.extent, at)) return "";
  const values = scene.tiles.valuesAt(at).map((value) => Number(value.toPrecision(7)));
  const pad = filters.pads
    ? scene.drawing?.pads.find((each) => each.ref && contains(each.box, at))
    : undefined;
  const pin = pad ? `${pad.ref}.${pad.name} ${pad.net} · ` : "";
  return `${pin}${at.map(Math.floor).join(", ")}${values.length ? `: ${values.join(" ")}` : ""}`;
}

/** @param {Desk} desk */
function showNotice(desk) {
  const { sheet, warnings, isReviewed, tab } = desk.scene;
  const status = {
    labelled: "",
    no_parts: "The model found no parts here.",
    unlabelled: "This scan is not labelled yet.",
    unsuitable: `Not labelled: ${sheet.reason}.`,
    refused: `Not labelled: ${sheet.reason?.replace(" with `annotate --points`", "")}.`,
  }[sheet.status];
  const text = [isReviewed || tab !== "parts" ? "" : status, ...warnings].join(" ").trim();
  const notice = byId("notice");
  notice.hidden = !text;
  const dismiss = button("✕", () => (notice.hidden = true), { ariaLabel: "Dismiss" });
  notice.replaceChildren(
    element("p", {}, text),
    ...(tab === "parts" ? [button("Label it…", () => openLabelDialog(desk))] : []),
    dismiss,
  );
}
