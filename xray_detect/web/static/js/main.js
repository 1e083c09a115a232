import { acceptDrops } from "./bring.js";
import { byId } from "./dom.js";
import { showGallery } from "./gallery_page.js";
import { showLive } from "./live_page.js";
import { complain } from "./messages.js";
import { currentScan } from "./navigation.js";
import { allStored } from "./review.js";
import { showScan } from "./scan_page.js";

let visit = new AbortController();

async function showAddress() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("page").inert = true; // until the next page is there, the last one takes no edits
  await allStored();
  const scan = currentScan();
  if (signal.aborted) return;
  if (location.hash === "#live") await showLive(signal);
  else await (scan ? showScan(scan, signal) : showGallery(signal));
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});
addEventListener("hashchange", showAddress);
acceptDrops();
showAddress();
