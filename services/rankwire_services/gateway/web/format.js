// Numbers as people read them.

const DASH = "–";
const formats = new Map();

function format(value, options) {
  if (value == null) return DASH;
  const key = JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat("en", options));
  return formats.get(key).format(value).replace("-", "−");
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = (value) => format(value, { maximumFractionDigits: 1 });
export const fixed = (value, digits = 0) =>
  format(value, { ...places(digits), useGrouping: false, signDisplay: "negative" });
export const signed = (value, digits = 1) =>
  format(value, { ...places(digits), signDisplay: "exceptZero" });
export const compact = (value) =>
  format(value, { notation: "compact", maximumSignificantDigits: 3 });
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const record = ({ wins, draws, losses }) => [wins, draws, losses].join(DASH);
export const duration = (seconds) =>
  seconds == null ? DASH : seconds < 1 ? `${compact(seconds * 1000)} ms` : `${compact(seconds)} s`;

const SUFFIXES = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });
export const ordinal = (value) => `${count(value)}${SUFFIXES[ordinals.select(value)]}`;
/** A score keeps its decimals, as in a race that is timed. */
export const score = (value) => format(value, { maximumFractionDigits: 3 });
