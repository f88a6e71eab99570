// Dialogs. A refusal is shown in the dialog, which stays open with all that was typed.

/** @import { Child } from "./dom.js" */

import { button, fill, h } from "./dom.js";
import { attempt, Refusal } from "./session.js";

/** @typedef {{text: (name: string) => string, has: (name: string) => boolean}} Values */

/**
 * Enter sends the form from any field: a card's texts have no line breaks.
 * @param {string} heading
 * @param {Child} content
 * @param {string} verb With none, the dialog only tells.
 * @param {(values: Values) => unknown} [send]
 */
export function ask(heading, content, verb = "", send = () => {}) {
  const refusals = h("div", { className: "refusals", role: "alert" });
  const submit = h("button", "primary", verb, h("kbd", "", "Enter"));
  const close = button(verb ? "Cancel" : "Close", "Esc", () => dialog.close());
  const form = h(
    "form",
    "",
    h("h2", "", heading),
    content,
    h("div", "foot", refusals, h("div", "actions", verb && submit, close)),
  );
  const dialog = h("dialog", { ariaLabel: heading, onclose: () => dialog.remove() }, form);
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.target instanceof HTMLButtonElement)
      return;
    event.preventDefault();
    if (verb && !event.repeat) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    const data = new FormData(form);
    submit.ariaDisabled = "true";
    attempt(async () => {
      try {
        await send({ text: (name) => String(data.get(name) ?? ""), has: (name) => data.has(name) });
        dialog.close();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // What was typed answers a card that is gone, so it stays only to be copied.
        submit.hidden = error.isStale;
        fill(
          refusals,
          h(
            "div",
            "notice danger",
            h("b", "", "Not saved."),
            error.reasons.map((reason) => h("p", "", reason)),
          ),
        );
      } finally {
        if (!submit.hidden) submit.ariaDisabled = null;
      }
    });
  };
  document.body.append(dialog);
  dialog.showModal();
  const field = document.activeElement;
  if (field instanceof HTMLTextAreaElement)
    field.setSelectionRange(field.value.length, field.value.length);
  return dialog;
}

/**
 * @param {string} label
 * @param {string} name
 */
export function field(label, name, value = "") {
  const rows = Math.min(8, Math.max(2, Math.ceil(value.length / 80)));
  return h("label", "field", h("span", "", label), h("textarea", { name, value, rows }));
}

/**
 * @param {Child} label
 * @param {string} name
 */
export function check(label, name, checked = false) {
  return h("label", "check", h("input", { type: "checkbox", name, checked }), h("span", "", label));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {[value: string, text: string][]} options
 */
export function choice(label, name, options, chosen = "") {
  const list = options.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("label", "field", h("span", "", label), h("select", { name }, list));
}

/**
 * @param {HTMLElement} dialog
 * @param {string} name
 */
export function control(dialog, name) {
  return /** @type {HTMLInputElement} */ (dialog.querySelector(`[name="${name}"]`));
}
