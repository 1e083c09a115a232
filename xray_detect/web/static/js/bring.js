// Files that are dropped in, and having a scan labelled.

import { finishDesign, labelScan, listDesigns, sendFile } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, byId, div, element, span } from "./dom.js";
import { complain, reasonOf, whileSaying } from "./messages.js";
import { currentScan, openScan, reopen } from "./navigation.js";
import { clickPairs } from "./pairs.js";
import { allStored } from "./review.js";

/**
 * A design that did not fit, until the page of its scan offers point pairs.
 * @type {{scan: ScanKey, design: DesignCard, reason: string} | null}
 */
let refusal = null;

export const chooseFiles = () => byId("file-input").click();

export function acceptDrops() {
  const [veil, input] = [byId("drop-veil"), byId("file-input", HTMLInputElement)];
  input.onchange = () => {
    bring([...(input.files ?? [])]);
    input.value = "";
  };
  addEventListener("dragover", (event) => {
    event.preventDefault();
    veil.hidden = !event.dataTransfer?.types.includes("Files");
  });
  addEventListener("dragleave", (event) => (veil.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    event.preventDefault();
    veil.hidden = true;
    const items = [...(event.dataTransfer?.items ?? [])];
    if (items.some((item) => item.webkitGetAsEntry()?.isDirectory))
      complain("Drop the files of that folder, or a zip of it.");
    else bring([...(event.dataTransfer?.files ?? [])]);
  });
}

/**
 * Images become scans, and all other files one design. A design alone is for the open scan.
 * @param {File[]} files
 */
async function bring(files) {
  const batch = crypto.randomUUID();
  /** @type {ScanKey[]} */
  const scans = [];
  let hasDesign = false;
  let openAtDrop = currentScan();
  for (const file of files) {
    const answer = await whileSaying(`Copying ${file.name}…`, sendFile(batch, file)).catch(
      (error) => void complain(error),
    );
    if (answer?.scan) scans.push({ name: answer.scan, page: 0 });
    else if (answer) hasDesign = true;
    else openAtDrop = null; // the design may have been meant for the image that failed
  }
  const design = hasDesign
    ? await whileSaying("Reading the design…", finishDesign(batch)).catch(
        (error) => void complain(error),
      )
    : null;
  if (design && !scans.length && openAtDrop) scans.push(openAtDrop);
  else if (design && !scans.length)
    complain(`${design.title} is kept. Open a scan and press Label to place it.`);
  // With a design that cannot be read, the model's labels would pass for the design's.
  if (design !== undefined) for (const scan of scans) await label(scan, design);
  if (scans.length) openScan(refusal?.scan ?? scans[0]);
}

/** @param {ScanKey} scan @param {DesignCard | null} design */
async function label(scan, design) {
  const doing = design ? `Placing ${design.title} on ${scan.name}…` : `Labelling ${scan.name}…`;
  try {
    await whileSaying(
      doing,
      allStored().then(() => labelScan(scan, design)),
    );
  } catch (error) {
    if (design && !refusal) refusal = { scan, design, reason: reasonOf(error) };
    else complain(`${scan.name}: ${reasonOf(error)}`);
  }
}

/** @param {Desk} desk */
export function offerPairsIfRefused(desk) {
  const refused = refusal;
  refusal = null;
  if (refused?.scan.name !== desk.scene.sheet.name) return;
  const start = () => {
    dialog.close();
    return clickPairs(desk, refused.design);
  };
  const action = button("Click three point pairs", start, {
    className: "primary",
    autofocus: true,
  });
  const reason = refused.reason.replace(/^./, (letter) => letter.toUpperCase());
  const dialog = openDialog(
    "The design was not placed",
    element("p", {}, `${reason}.`),
    div("row end", action),
  );
}

/** @param {Desk} desk */
export async function openLabelDialog(desk) {
  /** @param {string} text @param {() => unknown} action */
  const choice = (text, action) =>
    button(text, () => {
      dialog.close();
      return action();
    });
  /** @param {DesignCard | null} design */
  const labelHere = (design) =>
    label(desk.scene.sheet, design).then(() => desk.signal.aborted || reopen());
  /** @param {string} title @param {Node[]} choices */
  const line = (title, ...choices) =>
    div("row", span("clipped", title), span("spacer"), ...choices);
  const designs = await listDesigns();
  const dialog = openDialog(
    "Label this scan",
    element(
      "p",
      { className: "dim" },
      "Your corrections stay. A design adds references, values, pins, nets and the scale.",
    ),
    line(
      "The model",
      choice("Run the model", () => labelHere(null)),
    ),
    ...designs.map((design) =>
      line(
        design.title,
        choice("Place", () => labelHere(design)),
        choice("Point pairs", () => clickPairs(desk, design)),
      ),
    ),
    line(designs.length ? "Another design" : "A design", choice("Choose files…", chooseFiles)),
  );
}
