// The verdict on the latest image of `inspect --watch`, for a screen across the room.

import { overviewAddress, readLive, readSheet } from "./api.js";
import { byId, div, element, fromTemplate, setPage, span } from "./dom.js";
import { showOn } from "./layers/index.js";
import { reasonOf } from "./messages.js";
import { addressOf } from "./navigation.js";
import { titleOf } from "./scan_list.js";
import { filters, Scene } from "./scene.js";
import { Stage } from "./stage.js";
import { badge, LOOKS, OUTCOMES } from "./verdicts.js";

const POLL_MS = 120;
const SILENCE_MS = 2000;
const OVERDUE_S = 15; // `inspect` gives an unreadable file ten seconds to be finished

/** @typedef {{ look: string; word: string; title: string; text: string; scan?: Standing }} Sign */

/** @param {AbortSignal} signal */
export async function showLive(signal) {
  setPage(fromTemplate("live-page"));
  Object.assign(filters, { tab: "findings", boxes: true, passes: false });
  byId("full-screen").onclick = () => byId("live").requestFullscreen();
  let [pictured, tallied, picture] = [0, "", new AbortController()];
  while (!signal.aborted) {
    const state = await readLive(AbortSignal.timeout(SILENCE_MS)).catch((error) =>
      error.name === "TimeoutError" ? "The viewer does not answer." : reasonOf(error),
    );
    if (signal.aborted) break;
    const sign = signOf(state);
    showSign(sign);
    if ((sign.scan?.sequence ?? 0) !== pictured) {
      pictured = sign.scan?.sequence ?? 0;
      picture.abort();
      picture = new AbortController();
      showPicture(sign.scan, AbortSignal.any([signal, picture.signal]));
    }
    byId("live").classList.toggle("cut-off", typeof state === "string");
    if (typeof state !== "string" && JSON.stringify([state.counts, state.recent]) !== tallied) {
      tallied = JSON.stringify([state.counts, state.recent]);
      showTally(state);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** A verdict stands only while nothing newer is known, or could be. @param {LiveState | string} state @returns {Sign} */
function signOf(state) {
  if (typeof state === "string") return { look: "lost", word: "NO SIGNAL", title: "", text: state };
  const { awaited, latest, watched } = state;
  if (!state.is_reachable)
    return {
      look: "lost",
      word: "NO SIGNAL",
      title: watched ?? "",
      text: "The watched folder cannot be reached.",
    };
  if (awaited && awaited.seconds > OVERDUE_S)
    return {
      look: "lost",
      word: "NO VERDICT",
      title: awaited.name,
      text: "Is `xray-detect inspect --watch` still running?",
    };
  if (awaited) return { look: "waiting", word: "CHECKING", title: awaited.name, text: "" };
  if (!latest)
    return { look: "waiting", word: "READY", title: "", text: "No image has arrived yet." };
  const { sign, word } = LOOKS[latest.verdict];
  const text = latest.is_overruled
    ? `Overruled; measured as ${LOOKS[latest.measured].word}`
    : latest.reason;
  return {
    look: latest.verdict,
    word: `${sign} ${word}`,
    title: titleOf(latest),
    text,
    scan: latest,
  };
}

/** @param {Sign} sign */
function showSign({ look, word, title, text, scan }) {
  const confidence = scan?.is_overruled ? null : scan?.confidence;
  const texts = {
    "banner-word": word,
    "banner-confidence":
      typeof confidence === "number" ? `${Math.floor(100 * confidence)}% confidence` : "",
    "live-name": title,
    "live-age": scan ? ageOf(scan) : "",
    "live-reason": text,
  };
  byId("banner").className = look;
  document.title = word;
  // Only what has changed, or a screen reader would never stop.
  for (const [id, content] of Object.entries(texts))
    if (byId(id).textContent !== content) byId(id).textContent = content;
}

/** @param {Standing} scan */
function ageOf({ inspected_at }) {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(inspected_at)) / 1000));
  if (seconds >= 3600) return new Date(inspected_at).toLocaleString();
  return seconds < 60 ? `${seconds} s ago` : `${Math.floor(seconds / 60)} min ago`;
}

/** @param {Standing | undefined} scan @param {AbortSignal} signal */
async function showPicture(scan, signal) {
  const pane = byId("live-picture");
  pane.replaceChildren();
  if (!scan) return;
  const sheet = await readSheet(scan).catch(() => null);
  if (signal.aborted) return;
  if (sheet?.inspection?.sequence === scan.sequence && sheet.inspection.verdict !== "changed") {
    const scene = new Scene(sheet);
    const canvas = pane.appendChild(element("canvas", { id: "image", ariaLabel: "Radiograph" }));
    return showOn(new Stage(canvas, scene.extent, signal), scene);
  }
  const kept = element("img", { src: overviewAddress(scan), alt: "The image with its findings" });
  kept.onerror = () =>
    kept.replaceWith(div("blank dim", "No picture: the file is gone, or cannot be read."));
  pane.append(kept);
}

/** @param {LiveState} state */
function showTally({ counts, recent, watched }) {
  byId("watched").textContent = watched ? `Watching ${watched}` : "No folder is watched";
  byId("live-counts").replaceChildren(
    ...OUTCOMES.toReversed().map((outcome) =>
      div(
        "count",
        element("b", { id: `count-${outcome}` }, counts[outcome].toLocaleString("en")),
        badge(outcome),
      ),
    ),
  );
  byId("recent").replaceChildren(
    ...recent.map((scan) =>
      element(
        "a",
        { className: "row", href: addressOf(scan), title: scan.reason },
        badge(scan.verdict),
        span("clipped spacer", titleOf(scan)),
        span("dim", new Date(scan.inspected_at).toLocaleTimeString()),
      ),
    ),
  );
}
