import { button, byId, element, span, swatch } from "../dom.js";
import { attribute, filters } from "../scene.js";

/** @param {Desk} desk */
export function mountFilters(desk) {
  const { scene } = desk;
  const switches = /** @type {const} */ (["boxes", "labels", "pads", "masks"]);
  const sides = [...byId("sides").querySelectorAll("button")];
  const score = byId("min-score", HTMLInputElement);
  for (const name of switches)
    byId(`show-${name}`).onchange = () => desk.filter({ [name]: !filters[name] });
  for (const side of sides)
    side.onclick = () => desk.filter({ side: /** @type {Side} */ (side.value) });
  score.oninput = () => desk.filter({ minScore: score.valueAsNumber });
  const hasScores = scene.sheet.items.some((item) => item.kind === "part" && item.score !== null);
  let classesShown = "";

  scene.watch(() => {
    for (const name of switches) byId(`show-${name}`, HTMLInputElement).checked = filters[name];
    for (const side of sides) side.ariaPressed = String(side.value === filters.side);
    byId("pads-filter").hidden = !scene.drawing;
    const isOfParts = scene.tab === "parts";
    byId("masks-filter").hidden = isOfParts;
    byId("classes").hidden = !isOfParts;
    byId("sides").hidden = !isOfParts || !scene.parts.some((part) => attribute(part, "side"));
    byId("score-filter").hidden = !isOfParts || !hasScores || scene.isReviewed;
    score.valueAsNumber = scene.minScore;
    byId("min-score-text").textContent = scene.minScore.toFixed(2);
    const counts = classCounts(scene.parts);
    const state = JSON.stringify([counts, [...filters.hiddenClasses], scene.review.colours.size]);
    if (state !== classesShown)
      byId("classes").replaceChildren(
        ...counts.map(([name, count]) => classLine(desk, name, count)),
      );
    classesShown = state;
  });
}

/**
 * The commonest first.
 * @param {Part[]} parts
 * @returns {[string, number][]}
 */
export function classCounts(parts) {
  return [...Map.groupBy(parts, (part) => part.class_name)]
    .sort(([a, first], [b, second]) => second.length - first.length || a.localeCompare(b))
    .map(([name, group]) => [name, group.length]);
}

/** @param {Desk} desk @param {string} name @param {number} count */
function classLine(desk, name, count) {
  const hidden = filters.hiddenClasses;
  const others = classCounts(desk.scene.parts).flatMap(([other]) =>
    other === name ? [] : [other],
  );
  const isAlone = !hidden.has(name) && others.every((other) => hidden.has(other));
  /** @param {string[]} names */
  const hide = (names) => desk.filter({ hiddenClasses: new Set(names) });
  const onchange = () =>
    hide(hidden.has(name) ? [...hidden].filter((other) => other !== name) : [...hidden, name]);
  const box = element("input", {
    type: "checkbox",
    checked: !hidden.has(name),
    ariaLabel: name,
    onchange,
  });
  const alone = button(isAlone ? "all" : "only", () => hide(isAlone ? [] : others));
  const cells = [
    box,
    swatch(desk.scene.colourOf(name)),
    span("clipped", name),
    span("spacer"),
    alone,
    span("dim", String(count)),
  ];
  return element("label", { className: "row" }, ...cells);
}
