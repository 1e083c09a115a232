import { openDialog } from "../dialogs.js";
import { div, element, span, swatch } from "../dom.js";

/**
 * Typing narrows the list, and Enter takes the first. A name that is not there makes a class.
 * @param {Desk} desk
 */
export function pickClass(desk) {
  const { scene } = desk;
  const names = [...scene.review.colours.keys()];
  const input = element("input", {
    ariaLabel: "Class",
    placeholder: "Type a class, or a new name",
    autofocus: true,
    maxLength: 100,
  });
  const choices = div("choices");
  const dialog = openDialog("Class", input, choices);

  /** @param {string} name */
  function choice(name) {
    const number = names.indexOf(name) + 1;
    const onclick = () => {
      dialog.close();
      desk.setClass(name);
    };
    const key = number >= 1 && number <= 9 && element("kbd", {}, String(number));
    const text = span("clipped", number ? name : `New class: ${name}`);
    return element(
      "button",
      { className: "row", onclick },
      swatch(scene.colourOf(name)),
      text,
      span("spacer"),
      key,
    );
  }

  function update() {
    const typed = input.value.trim();
    /** @param {string} name */
    const place = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
    const matches = names
      .filter((name) => place(name) >= 0)
      .sort((a, b) => place(a) - place(b) || (typed ? a.length - b.length : 0));
    const isNew = typed && matches[0]?.toLowerCase() !== typed.toLowerCase();
    choices.replaceChildren(...[...matches, ...(isNew ? [typed] : [])].map(choice));
    if (typed) choices.firstElementChild?.classList.add("first");
  }

  input.oninput = update;
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    choices.querySelector(".first")?.dispatchEvent(new Event("click"));
  };
  update();
}
