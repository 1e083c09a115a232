import { saveModel } from "../api.js";
import { openDialog } from "../dialogs.js";
import { div, element } from "../dom.js";
import { whileSaying } from "../messages.js";

const LIMITS = { largest_mm: "Longest, mm", largest_mm2: "Largest, mm²", total_mm2: "Total, mm²" };

/** Asks for each class's limits, saves, and says how to use the model. @param {Trial} trial */
export function offerToSave(trial) {
  const classes = Object.keys(trial.blobs).map((name) => ({
    name,
    inputs: Object.entries(LIMITS).map(([key, title]) =>
      element("input", {
        name: key,
        type: "number",
        min: "0",
        max: "1000",
        step: "any",
        ariaLabel: `${name}: ${title}`,
      }),
    ),
  }));
  const form = element(
    "form",
    { className: "fields" },
    element(
      "table",
      {},
      element(
        "tr",
        {},
        ...["Class", ...Object.values(LIMITS)].map((title) => element("th", {}, title)),
      ),
      ...classes.map(({ name, inputs }) =>
        element("tr", {}, ...[name, ...inputs].map((cell) => element("td", {}, cell))),
      ),
    ),
    div("row end", element("button", { className: "primary" }, "Save")),
  );
  const explanation =
    "A blob above a limit fails. If a class has no limit, any blob of it is left to review.";
  const dialog = openDialog(
    "Save the model",
    element("p", { className: "dim" }, explanation),
    form,
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    dialog.close();
    const limits = classes.map(({ name, inputs }) => {
      const filled = inputs.filter((input) => input.value);
      return [name, Object.fromEntries(filled.map((input) => [input.name, input.valueAsNumber]))];
    });
    const saved = await whileSaying("Saving…", saveModel(trial, Object.fromEntries(limits)));
    const noScale =
      "This scan has no scale. Add --pixel-size MM, or limits in mm leave blobs to review.";
    openDialog(
      "Model saved",
      element("p", {}, "The model and its limits are in"),
      element("code", { id: "model-folder" }, saved.folder),
      element("p", {}, "To use it, put your scans for IMAGES, or --watch and a folder:"),
      element("code", { id: "model-command" }, saved.command),
      ...(trial.pixel_size_mm ? [] : [element("p", { className: "warn" }, noScale)]),
    );
  };
}
