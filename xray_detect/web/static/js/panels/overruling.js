// The board's verdict and the picked finding, and the analyst's word on either.

import { openDialog } from "../dialogs.js";
import { button, byId, div, element, facts, heading, span } from "../dom.js";
import { badge, LOOKS, nameOf } from "../verdicts.js";

/** @type {Verdict[]} */
const CHOICES = ["pass", "review", "fail"];
let lastNote = "";

/** @param {Ruling} ruling */
export function mountOverruling(ruling) {
  /** @type {unknown[]} */
  let shown = [];
  ruling.scene.watch(() => {
    // Rebuilding for no reason would swallow a click that is under way.
    if (ruling.overrules === shown[0] && ruling.picked === shown[1]) return;
    shown = [ruling.overrules, ruling.picked];
    byId("scan-verdict").replaceChildren(badge(ruling.verdict));
    byId("board").replaceChildren(...boardContent(ruling));
    byId("finding").hidden = !ruling.picked;
    if (ruling.picked) byId("finding").replaceChildren(...findingContent(ruling, ruling.picked));
  });
}

/** @param {Ruling} ruling */
function boardContent(ruling) {
  const { verdict: measured, reason } = ruling.inspection;
  const own = ruling.overrules.get(ruling.boardId);
  const lines = [
    measured === "refused" && `Not inspected: ${reason}`,
    ruling.overrules.size && `Measured as ${LOOKS[measured].word}.`,
    own && noteOf(own),
  ];
  return [
    div(
      "row",
      badge(ruling.verdict),
      span("spacer"),
      ...(ruling.isCurrent ? actions(ruling, null) : []),
    ),
    ...lines.flatMap((line) => (line ? [element("p", { className: "dim" }, line)] : [])),
  ];
}

/** @param {Ruling} ruling @param {Finding} finding */
function findingContent(ruling, finding) {
  const own = ruling.overrules.get(finding.id);
  const normality = ruling.normalities.get(finding);
  const details = Object.entries({ ...normality?.details, ...finding.details })
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => [
      name.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase()),
      String(typeof value === "number" ? Number(value.toPrecision(4)) : value),
    ]);
  const texts = [finding.reason, own && noteOf(own)];
  return [
    div("row", heading(nameOf(finding)), span("spacer"), badge(ruling.verdictOf(finding))),
    div(
      "scrolling",
      ...texts.map((text) => text && element("p", {}, text)),
      facts({
        Measured: own && !ruling.lostIds.has(finding.id) ? LOOKS[finding.verdict].word : "",
        Value: finding.value,
        Limit: finding.limit,
        Normality: normality?.value,
        Pin: finding.pin,
        Net: finding.net,
        Class: finding.class,
        Confidence:
          finding.confidence === undefined ? "" : `${Math.round(100 * finding.confidence)}%`,
        ...Object.fromEntries(details),
      }),
    ),
    div("row actions", ...actions(ruling, finding)),
  ];
}

/** @param {Overrule} overrule */
const noteOf = ({ made_at, note }) =>
  `Overruled on ${new Date(made_at).toLocaleDateString()}${note ? `: ${note}` : "."}`;

/** @param {Ruling} ruling @param {Finding | null} finding */
function actions(ruling, finding) {
  const id = finding?.id ?? ruling.boardId;
  const [what, key] = finding ? ["finding", "U"] : ["board", "Shift+U"];
  const change = button("Overrule…", () => overrule(ruling, finding), {
    ariaLabel: `Overrule the ${what}`,
    title: `Give this ${what} your own verdict (${key})`,
  });
  const withdraw = button("Withdraw", () => ruling.withdraw(finding), {
    ariaLabel: `Withdraw the ${what}'s overruling`,
  });
  return ruling.overrules.has(id) ? [change, withdraw] : [change];
}

/** Asks for a verdict and a note. @param {Ruling} ruling @param {Finding | null} finding null for the board */
export function overrule(ruling, finding) {
  if (!ruling.isCurrent) return;
  const earlier = ruling.overrules.get(finding?.id ?? ruling.boardId);
  const now = finding ? ruling.verdictOf(finding) : ruling.verdict;
  const first = earlier?.verdict ?? (now === "pass" ? "fail" : "pass");
  const radios = CHOICES.map((verdict) =>
    element("input", {
      type: "radio",
      name: "verdict",
      checked: verdict === first,
      ariaLabel: LOOKS[verdict].word,
    }),
  );
  const note = element("input", {
    ariaLabel: "Note",
    placeholder: "Why?",
    value: earlier?.note ?? (finding ? lastNote : ""),
    required: true,
    pattern: String.raw`.*\S.*`,
    maxLength: 2000,
    autofocus: true,
  });
  const form = element(
    "form",
    { className: "fields" },
    div(
      "row verdict-choices",
      ...radios.map((radio, i) => element("label", { className: "row" }, radio, badge(CHOICES[i]))),
    ),
    div("row", note, element("button", { className: "primary" }, "Overrule")),
  );
  const explanation = finding
    ? "The measurement is kept. The board takes the worst verdict of its findings."
    : "This outranks every finding, for as long as the file stays the same.";
  const title = `Overrule ${finding ? nameOf(finding) : "the board's verdict"}`;
  const dialog = openDialog(title, element("p", { className: "dim" }, explanation), form);
  note.select();
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    if (finding) lastNote = note.value.trim();
    ruling.overrule(
      finding,
      CHOICES[radios.findIndex((radio) => radio.checked)],
      note.value.trim(),
    );
  };
}
