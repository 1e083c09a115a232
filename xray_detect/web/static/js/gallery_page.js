import { exportDataset, listScans, readFolder } from "./api.js";
import { chooseFiles } from "./bring.js";
import { openDialog } from "./dialogs.js";
import { blank, button, byId, counted, element, fromTemplate, setPage } from "./dom.js";
import { say, whileSaying } from "./messages.js";
import { openScan } from "./navigation.js";
import { mountScanList } from "./scan_list.js";
import { badge, OUTCOMES } from "./verdicts.js";

const LOOK_AHEAD = 500;

/** @type {ListQuery} */
const query = { text: "", order: "worst", only: "all" };
/** The list as it was when a scan was picked. Reviewing must not reorder it. @type {Card[]} */
let trail = [];

/** @param {ScanKey} a @param {ScanKey} b */
const isSame = (a, b) => a.name === b.name && a.page === b.page;

/** @param {AbortSignal} signal */
export async function showGallery(signal) {
  setPage(fromTemplate("gallery-page"));
  byId("add-files").onclick = chooseFiles;
  byId("export-dataset").onclick = showExport;
  const invitation = blank(
    "No radiographs here yet",
    "Drop one on this page to have it labelled: PNG, JPEG, TIFF or DICOM. Drop its design with it to get references, values, pins and nets.",
    button("Choose files…", chooseFiles, { className: "primary" }),
  );
  /** @param {Card} card @param {Card[]} cards */
  const pick = (card, cards) => {
    trail = [...cards];
    openScan(card);
  };
  await mountScanList(byId("gallery"), query, pick, invitation);
  const folder = await readFolder(); // after the list, as counting a plain folder means walking it
  if (signal.aborted) return;
  byId("export-dataset", HTMLButtonElement).disabled = !folder.reviewed;
  byId("folder-name").textContent = document.title = folder.name;
  const { inspection } = folder;
  const reviewed =
    inspection && !folder.reviewed ? "" : `, ${folder.reviewed.toLocaleString("en")} reviewed`;
  byId("folder-counts").textContent = counted(folder.scans, "scan") + reviewed;
  if (!inspection) return;
  byId("open-live").hidden = !inspection.watched;
  const found = OUTCOMES.filter((outcome) => inspection.counts[outcome]);
  byId("verdict-counts").append(...found.map((each) => badge(each, inspection.counts[each])));
}

/**
 * Opens the scan before or after this one in the gallery's list.
 * @param {ScanKey} scan
 * @param {1 | -1} step
 */
export async function stepFrom(scan, step) {
  const position = () => trail.findIndex((card) => isSame(card, scan));
  if (position() < 0) trail = [];
  // From the start, as scans reviewed meanwhile may have left the list and shifted the rest.
  for (let offset = 0; position() < 0 || position() + step >= trail.length; offset += LOOK_AHEAD) {
    const more = await listScans(query, offset, LOOK_AHEAD);
    const known = new Set(trail.map((card) => `${card.page} ${card.name}`));
    trail.push(...more.filter((card) => !known.has(`${card.page} ${card.name}`)));
    if (more.length < LOOK_AHEAD) break;
  }
  const next = trail[position() + step];
  if (next) openScan(next);
  else say(step > 0 ? "That is the last scan in the list." : "That is the first scan in the list.");
}

async function showExport() {
  const done = await whileSaying("Exporting…", exportDataset());
  openDialog(
    "Dataset exported",
    element(
      "p",
      {},
      `${counted(done.images, "reviewed scan")} with ${counted(done.parts, "part")}, as COCO, in`,
    ),
    element("code", { id: "export-folder" }, done.folder),
    element("p", {}, "To train on it:"),
    element("code", {}, done.command),
    ...done.left_out.map((reason) => element("p", { className: "warn" }, `Left out: ${reason}`)),
  );
}
