import { readSheet } from "./api.js";
import { offerPairsIfRefused, openLabelDialog } from "./bring.js";
import { pickComparison, resumeComparison } from "./compare.js";
import { Desk } from "./desk.js";
import { blank, button, byId, element, fromTemplate, setPage } from "./dom.js";
import { toggleReviewed } from "./edits.js";
import { stepFrom } from "./gallery_page.js";
import { reasonOf } from "./messages.js";
import { openScan, rememberedView, rememberView, reopen } from "./navigation.js";
import { mountFilters } from "./panels/filters.js";
import { mountInspector } from "./panels/inspector.js";
import { mountOverruling } from "./panels/overruling.js";
import { mountPainting } from "./panels/painting.js";
import { mountStatus } from "./panels/status.js";
import { mountTone } from "./panels/tone.js";
import { titleOf } from "./scan_list.js";
import { Scene } from "./scene.js";
import { mountShortcuts } from "./shortcuts.js";
import { saveSnapshot } from "./snapshot.js";

const SLOW_MS = 250;
const AT_REST_MS = 300;

/** @param {ScanKey} key @param {AbortSignal} signal */
export async function showScan(key, signal) {
  const back = () => element("a", { className: "button", href: "#" }, "All scans");
  const waiting = blank(
    `Opening ${titleOf(key)}`,
    "A large scan takes longer the first time.",
    back(),
  );
  const slow = setTimeout(() => signal.aborted || setPage(waiting), SLOW_MS);
  const sheet = await readSheet(key).catch((error) => reasonOf(error));
  clearTimeout(slow);
  if (signal.aborted) return;
  if (typeof sheet === "string") {
    const actions = [
      back(),
      button("Try again", reopen),
      button("Next scan", () => stepFrom(key, 1)),
    ];
    return setPage(blank("This scan cannot be shown", sheet, ...actions));
  }
  setPage(fromTemplate("scan-page"));
  const desk = new Desk(new Scene(sheet), signal);
  mountHeader(desk);
  mountTone(desk.scene, desk.stage);
  mountFilters(desk);
  mountInspector(desk);
  mountStatus(desk);
  mountPainting(desk);
  if (desk.scene.ruling) mountOverruling(desk.scene.ruling);
  mountShortcuts(desk);
  keepViewInAddress(desk);
  addEventListener("focus", () => desk.scene.review.catchUp(), { signal });
  offerPairsIfRefused(desk);
  await resumeComparison(desk);
}

/** @param {Desk} desk */
function mountHeader(desk) {
  const { sheet } = desk.scene;
  byId("scan-name").textContent = byId("scan-name").title = document.title = sheet.name;
  byId("previous-scan").onclick = () => stepFrom(sheet, -1);
  byId("next-scan").onclick = () => stepFrom(sheet, 1);
  byId("label").onclick = () => openLabelDialog(desk);
  byId("compare").onclick = () => pickComparison(desk);
  byId("save-png").onclick = () => saveSnapshot(desk);
  byId("reviewed").onclick = () => toggleReviewed(desk.scene);
  byId("paging").hidden = sheet.pixels.pages < 2;
  const number = Object.assign(byId("page-number", HTMLInputElement), {
    value: sheet.page,
    max: sheet.pixels.pages - 1,
  });
  number.onchange = () =>
    number.reportValidity() && openScan({ name: sheet.name, page: number.valueAsNumber || 0 });
}

/** @param {Desk} desk */
function keepViewInAddress({ stage, scene, signal }) {
  const view = rememberedView();
  stage.resized(); // a notice may have taken some of its room
  if (view) stage.moveTo([view[0], view[1]], view[2]);
  let timer = 0;
  stage.onMove.add(() => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || rememberView(scene.sheet, stage.camera), AT_REST_MS);
  });
}
