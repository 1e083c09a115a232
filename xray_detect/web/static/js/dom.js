// Building the page. Strings become text nodes, so nothing from a file is ever parsed as HTML.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return node;
}

/**
 * @template {HTMLElement} [T=HTMLElement] Default is `HTMLElement`
 * @param {string} id
 * @param {new () => T} [_type] only tells the type checker
 */
export function byId(id, _type) {
  return /** @type {T} */ (document.getElementById(id));
}

/** @param {string} id */
export function fromTemplate(id) {
  return document.importNode(byId(id, HTMLTemplateElement).content, true);
}

/** @param {Node} content */
export function setPage(content) {
  byId("page").replaceChildren(content);
  byId("page").inert = false;
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} properties
 */
export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

/** @param {string} className @param {(Node | string | false | null | undefined)[]} children */
export function span(className, ...children) {
  return element("span", { className }, ...children);
}

/** @param {string} className @param {(Node | string | false | null | undefined)[]} children */
export function div(className, ...children) {
  return element("div", { className }, ...children);
}

/** @param {string} colour */
export function swatch(colour) {
  const node = span("swatch");
  node.style.background = colour;
  return node;
}

/**
 * What stands where there is nothing to show.
 * @param {string} title
 * @param {string} text
 * @param {Node[]} actions
 */
export function blank(title, text, ...actions) {
  return div(
    "blank",
    element("h2", {}, title),
    element("p", { className: "dim" }, text),
    div("row", ...actions),
  );
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export const heading = (text) => element("h3", { className: "clipped" }, text);

/** @param {Record<string, string | null | undefined>} table */
export function facts(table) {
  const known = Object.entries(table).filter(([, value]) => value);
  return element(
    "dl",
    {},
    ...known.flatMap(([name, title]) => [
      element("dt", {}, name),
      element("dd", { className: "clipped", title: title ?? "" }, title),
    ]),
  );
}
