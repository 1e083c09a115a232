// Thumbnails of the scans that match a search, fetched as they come into sight.

import { listScans, overviewAddress, thumbnailAddress } from "./api.js";
import { blank, counted, div, element, fromTemplate, span } from "./dom.js";
import { reasonOf } from "./messages.js";
import { addressOf } from "./navigation.js";
import { badge } from "./verdicts.js";

const PAGE_SIZE = 48;
const TYPING_PAUSE_MS = 200;
const THUMBNAILS_AT_ONCE = 2; // a browser has six connections, and an opened scan needs some

let hasVerdicts = false;

/** @param {ScanKey} scan */
export const titleOf = ({ name, page }) => (page ? `${name}, page ${page}` : name);

/**
 * @param {HTMLElement} container
 * @param {ListQuery} query is kept up to date
 * @param {(card: Card, cards: Card[]) => unknown} onPick
 * @param {Node} [whenEmpty] shown if there are no scans at all
 */
export function mountScanList(container, query, onPick, whenEmpty) {
  container.append(fromTemplate("scan-list"));
  const search = /** @type {HTMLInputElement} */ (container.querySelector("input"));
  const [only, order] = container.querySelectorAll("select");
  const grid = /** @type {HTMLElement} */ (container.querySelector(".cards"));
  const loadThumbnail = thumbnailLoader(grid);
  [search.value, only.value, order.value] = [query.text, query.only, query.order];
  /** @type {Card[]} */
  let cards = [];
  let pause = 0;

  const nearEnd = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && loadMore(),
    { root: grid, rootMargin: "600px" },
  );

  async function loadMore() {
    nearEnd.disconnect();
    const list = cards;
    const more = await listScans(query, list.length, PAGE_SIZE).catch(
      (error) => void grid.replaceChildren(blank("The scans cannot be listed", reasonOf(error))),
    );
    if (list !== cards || !more) return;
    if (!list.length) grid.replaceChildren();
    list.push(...more);
    hasVerdicts ||= more.some((card) => card.standing);
    if (more.length && !hasVerdicts) dropVerdictChoices();
    for (const card of more) {
      const link = grid.appendChild(cardLink(card, loadThumbnail));
      link.onclick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        onPick(card, list);
      };
    }
    if (more.length === PAGE_SIZE && grid.lastElementChild) nearEnd.observe(grid.lastElementChild);
    const isNarrowed = query.text || query.only !== "all";
    if (!list.length)
      grid.append(
        (!isNarrowed && whenEmpty) ||
          blank("No scan matches", "Classes, references, values and lots must be typed in full."),
      );
  }

  /** Without verdicts, the worst have come in order of name. */
  function dropVerdictChoices() {
    for (const choice of container.querySelectorAll(".inspected")) choice.remove();
    query.order = order.value;
  }

  function restart() {
    Object.assign(query, { text: search.value, only: only.value, order: order.value });
    cards = [];
    return loadMore();
  }

  search.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(restart, TYPING_PAUSE_MS);
  };
  only.onchange = order.onchange = restart;
  return restart();
}

/** @param {Card} card @param {(frame: HTMLElement, card: Card) => void} loadThumbnail */
function cardLink(card, loadThumbnail) {
  const frame = div("thumbnail");
  loadThumbnail(frame, card);
  const isReviewed = card.reviewed_parts !== null;
  const status = {
    labelled: span("dim", counted(card.part_count, "part")),
    no_parts: span("dim", "No parts"),
    unlabelled: span("dim", "Not labelled"),
    unsuitable: span("warn", "Unsuitable"),
    refused: span("bad", "Failed or refused"),
  }[card.status];
  const doubt = card.doubt ? span("dim", `doubt ${card.doubt.toFixed(2)}`) : null;
  const progress = isReviewed
    ? span("good", "✓ Reviewed")
    : card.edited
      ? span("warn", "In progress")
      : doubt;
  const summary = isReviewed ? span("dim", counted(card.reviewed_parts ?? 0, "part")) : status;
  const { standing } = card;
  const reason = standing?.is_overruled ? "Overruled" : (standing ?? card).reason;
  const title = [titleOf(card), reason ?? ""].join("\n").trim();
  const state = standing
    ? div("row verdict-row", badge(standing.verdict), span("dim clipped", reason))
    : div("row", summary, progress);
  return element(
    "a",
    { className: "card", href: addressOf(card), title },
    frame,
    div("caption", div("clipped", titleOf(card)), state),
  );
}

/** @param {HTMLElement} grid */
function thumbnailLoader(grid) {
  /** @type {WeakMap<Element, Card>} */
  const cardOf = new WeakMap();
  /** @type {Set<Element>} */
  const inSight = new Set();
  let loading = 0;
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries)
        inSight[isIntersecting ? "add" : "delete"](target);
      loadNext();
    },
    { root: grid, rootMargin: "200px" },
  );

  function loadNext() {
    for (const frame of inSight) {
      if (loading >= THUMBNAILS_AT_ONCE) return;
      inSight.delete(frame);
      observer.unobserve(frame);
      const card = cardOf.get(frame);
      if (!card || !frame.isConnected) continue;
      loading++;
      const image = element("img", { src: thumbnailAddress(card), alt: "", draggable: false });
      image.onload = image.onerror = (event) => {
        const isLoaded = event instanceof Event && event.type === "load";
        const kept = overviewAddress(card); // of a scan that has been taken away since
        if (!isLoaded && card.standing && !image.src.endsWith(kept)) return void (image.src = kept);
        frame.append(isLoaded ? image : "Cannot be read");
        loading--;
        loadNext();
      };
    }
  }

  /** @param {HTMLElement} frame @param {Card} card */
  return (frame, card) => {
    cardOf.set(frame, card);
    observer.observe(frame);
  };
}
