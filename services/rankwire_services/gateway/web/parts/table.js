// A table with a row for each item, and headings between its sections.

import { h } from "../dom.js";

/**
 * A column is `[heading, classes, cell(item)]`, or false to leave it out. For each item, `key`
 * tells its row from the others, and `section` gives its heading, or "" for none.
 */
export function table(label, columns, items, { key, section = () => "", isCurrent } = {}) {
  const shown = columns.filter(Boolean);
  const row = (item) =>
    h(
      "tr",
      { "data-key": key?.(item), "aria-current": isCurrent?.(item) && "true" },
      shown.map(([, kind, cell]) => h("td", { class: kind }, cell(item))),
    );
  const divider = (item, place) =>
    section(item) !== (place ? section(items[place - 1]) : "") &&
    h("tr.section", h("td", { colspan: shown.length }, section(item) || "Others"));
  const headings = shown.map(([text, kind]) => h("th", { scope: "col", class: kind }, text));
  return h(
    "table",
    { "aria-label": label },
    h("thead", h("tr", headings)),
    h(
      "tbody",
      items.map((item, place) => [divider(item, place), row(item)]),
    ),
  );
}
