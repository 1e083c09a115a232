import { button, div, element } from "./dom.js";

/**
 * A modal dialog that removes itself when it closes.
 * @param {string} title
 * @param {Node[]} content
 */
export function openDialog(title, ...content) {
  const close = button("✕", () => dialog.close(), { ariaLabel: "Close", tabIndex: -1 });
  const dialog = element(
    "dialog",
    { ariaLabel: title },
    div("row", element("h2", {}, title), close),
    ...content,
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks for one value.
 * @param {string} title
 * @param {string} explanation
 * @param {Record<string, string | number | boolean>} field
 * @returns {Promise<string | null>} null if the question is dismissed
 */
export function ask(title, explanation, field) {
  const input = element("input", { ariaLabel: title, autofocus: true });
  Object.assign(input, field);
  const form = element(
    "form",
    { className: "row" },
    input,
    element("button", { className: "primary" }, "OK"),
  );
  const dialog = openDialog(title, element("p", { className: "dim" }, explanation), form);
  input.select();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(input.value);
      dialog.close();
    };
    dialog.onclose = () => resolve(null);
  });
}
