// A league's rating methods, and the further columns that their rankings may have.
// The page knows no method of its own accord: all comes from the gateway.

import { catalog } from "../catalog.js";
import { count, fixed, signed } from "../format.js";
import { BadAddress } from "../routes.js";

/** The method that the `elo_before` and `elo_after` of every game are by. */
export const GAME_METHOD = "elo";
const USUAL_FIELDS = new Set(
  "rank team name rating games wins draws losses status movement other component".split(" "),
);

/** A method as the catalog has it, with `digits(rating)` and `format(rating)`. */
export function methodOf(name) {
  const method = catalog.methods.find((each) => each.name === name);
  if (!method) throw new BadAddress("method", name);
  // A league may set a small scale, on which whole numbers would all look alike.
  const digits = (value) => Math.max(method.decimals, Math.abs(value) < 100 ? 2 : 0);
  const format = (value) => (method.predicts_margin ? signed : fixed)(value, digits(value));
  return { ...method, digits, format };
}

export const methodsOf = (league) => league.settings.methods.map(methodOf);

const range = (from, to, format) =>
  from == null ? format(null) : `${format(from)} to ${format(to)}`;
const margin = (field) => (entry, method) =>
  entry[field] == null ? fixed(null) : `±${fixed(entry[field], method.digits(entry.rating))}`;

/** Columns that read better than their fields do. The first that is `sure` shows on a phone too. */
const KNOWN_COLUMNS = [
  {
    fields: ["low", "high"],
    title: "95% interval",
    sure: true,
    text: (entry, method) => range(entry.low, entry.high, method.format),
  },
  { fields: ["deviation"], title: "Deviation", sure: true, text: margin("deviation") },
  { fields: ["standard_error"], title: "Std. error", text: margin("standard_error") },
  {
    fields: ["best_rank", "worst_rank"],
    title: "Possible ranks",
    text: (entry) => range(entry.best_rank, entry.worst_rank, count),
  },
];

/** `{ title, sure, text(entry, method) }` for whatever an entry has beyond the usual fields. */
export function furtherColumns(entry) {
  const known = KNOWN_COLUMNS.filter(({ fields }) => fields.every((field) => field in entry));
  const taken = new Set([...USUAL_FIELDS, ...known.flatMap(({ fields }) => fields)]);
  const plain = (field) => ({
    title: field[0].toUpperCase() + field.slice(1).replaceAll("_", " "),
    text: ({ [field]: value }) =>
      typeof value === "string" ? value : Number.isInteger(value) ? count(value) : fixed(value, 2),
  });
  return [
    ...known,
    ...Object.keys(entry)
      .filter((field) => !taken.has(field))
      .map(plain),
  ];
}
