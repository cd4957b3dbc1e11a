// What all forms share: one save at a time, and a plain word on how it went.

import { Problem } from "../api.js";
import { h } from "../dom.js";

/** The form cannot be saved as it stands. `content` says why, and may offer ways on. */
export class Objection extends Error {
  constructor(...content) {
    super();
    this.content = content;
  }
}

export const field = (label, ...control) => h("label.field", h("span", label), control);
export const button = (label, onclick) => h("button.button", { type: "button", onclick }, label);
export const numberInput = (attributes) =>
  h("input.figure", { type: "number", inputmode: "decimal", min: 0, step: "any", ...attributes });
/** `options` are pairs of a value and a label. */
export const select = (options, chosen, attributes = {}) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/**
 * Returns `{ element, say(...content), run(action), button(label, action) }`. `run` shows what
 * `action` returns, or why it failed.
 * It does nothing while an earlier action is under way, so a double tap acts once.
 */
export function outcomeLine(failure = "Not saved.") {
  const element = h("div.said", { role: "status", tabindex: -1 });
  let isBusy = false;

  function show(kind, ...content) {
    element.replaceChildren(...(content.some(Boolean) ? [h(`div.${kind}`, content)] : []));
  }

  async function run(action) {
    if (isBusy) return;
    isBusy = true;
    const hadFocus = element.contains(document.activeElement);
    show("working", "Working…");
    try {
      show("done", await action());
    } catch (error) {
      show("notice", explain(error, failure));
    }
    isBusy = false;
    if (!element.hasChildNodes()) return;
    element.scrollIntoView({ block: "nearest" });
    const lostFocus = hadFocus || document.activeElement === document.body;
    if (lostFocus || element.querySelector("button")) element.focus({ preventScroll: true });
  }

  /** The second half of a double tap may land on a button that the first has brought there. */
  const trigger = (label, action) => button(label, ({ detail }) => detail < 2 && run(action));

  return { element, run, button: trigger, say: (...content) => show("notice", ...content) };
}

function explain(error, failure) {
  if (error instanceof Objection) return error.content;
  if (!(error instanceof Problem)) reportError(error);
  // A request that got no answer may still have arrived.
  if (error.isPassing)
    return `${error.message} This may not have gone through. It is safe to try again.`;
  return `${failure} ${error.message}`;
}

/**
 * A form whose submit button runs `action` on `line`. Whatever happens, what was typed stays.
 * The line stands at the form's foot, unless it has been given a place already.
 */
export function form({ label, action, line = outcomeLine(), buttons }, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    line.run(action);
  };
  const actions = h("div.toolbar", h("button.button.primary", label), buttons);
  return h("form.fields", { onsubmit }, content, actions, !line.element.parentNode && line.element);
}
