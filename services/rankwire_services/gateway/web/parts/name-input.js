// An input for a team's name, which suggests the league's own as the user types.

import { fill, h } from "../dom.js";
import { findNames } from "../league/names.js";

let inputsMade = 0;

/** Returns `{ element, input }`. */
export function nameInput(league, label, attributes = {}) {
  const options = h("datalist", { id: `names-${++inputsMade}` });
  const input = h("input", {
    list: options.id,
    "aria-label": label,
    maxlength: 256,
    autocomplete: "off",
    autocapitalize: "words",
    spellcheck: "false",
    oninput: suggest,
    ...attributes,
  });

  async function suggest() {
    const text = input.value.trim();
    const found = text && (await findNames(league, text).catch(() => null));
    if (!found || text !== input.value.trim()) return;
    const { partial } = found;
    const isShared = (name) => partial.filter((other) => other.name === name).length > 1;
    fill(
      options,
      partial.map(({ team, name }) => h("option", { value: isShared(name) ? team : name }, name)),
    );
  }

  return { element: h("span.named", input, options), input };
}
