// Keeps forms from those who may not use them.

import { h } from "../dom.js";
import { empty, loading } from "./common.js";

/**
 * Returns `{ element, show(isAllowed) }`. The element gets what `build` returns the first time it
 * is allowed, and keeps it, so that no redraw loses what was typed. `refusal` may say what to do.
 */
export function guarded(build, refusal) {
  const element = h("div.stack", refusal && loading());
  let wasAllowed;

  function show(isAllowed) {
    if (isAllowed === wasAllowed) return;
    wasAllowed = isAllowed;
    const content = isAllowed
      ? build()
      : refusal && h("section.card", empty("You may only read", refusal));
    element.replaceChildren(...[content].flat().filter(Boolean));
    element.hidden = !element.hasChildNodes();
  }

  return { element, show };
}
