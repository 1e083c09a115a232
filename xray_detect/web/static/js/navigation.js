// The address says what is on the screen, so that reloading, going back and bookmarks work.

/** @param {ScanKey} scan */
export function addressOf({ name, page }) {
  return `#${new URLSearchParams({ scan: name, page: String(page) })}`;
}

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @returns {ScanKey | null} */
export function currentScan() {
  const name = parameters().get("scan");
  return name === null ? null : { name, page: Number(parameters().get("page")) || 0 };
}

/** The centre and scale that the address holds. */
export function rememberedView() {
  const numbers = parameters().get("at")?.split(",").map(Number) ?? [];
  return numbers.length === 3 && numbers.every(Number.isFinite) ? numbers : null;
}

/** @param {ScanKey} scan @param {Camera} camera */
export function rememberView(scan, { centre, scale }) {
  history.replaceState(
    null,
    "",
    `${addressOf(scan)}&at=${centre.map((value) => value.toFixed(1))},${scale.toPrecision(5)}`,
  );
}

/** @param {ScanKey} scan */
export function openScan(scan) {
  history.pushState(null, "", addressOf(scan));
  reopen();
}

export function reopen() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
