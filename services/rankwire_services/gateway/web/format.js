// Numbers and times as people read them.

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
export const percent = (value) => format(value, { style: "percent" });
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const record = ({ wins, draws, losses }) => [wins, draws, losses].join(DASH);
export const duration = (seconds) =>
  seconds == null ? DASH : seconds < 1 ? `${compact(seconds * 1000)} ms` : `${compact(seconds)} s`;

// A game sent with only a date stands at midnight UTC, and must not slip a day in the west.
const isDateOnly = (date) => date.getTime() % 86_400_000 === 0;

export function day(time) {
  const date = new Date(time);
  const timeZone = isDateOnly(date) ? "UTC" : undefined;
  return date.toLocaleDateString(undefined, { dateStyle: "medium", timeZone });
}

export const clock = (time, timeStyle = "short") =>
  new Date(time).toLocaleTimeString(undefined, { timeStyle });

/** The time of day for today's games, and the date for all others. */
export function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday && !isDateOnly(date) ? clock(date) : day(date);
}

export const METHODS = {
  elo: { name: "Elo", rating: (value) => fixed(value, Math.abs(value) < 100 ? 2 : 0), digits: 0 },
  massey: { name: "Massey", rating: (value) => signed(value, 2), digits: 2 },
};
export const elo = METHODS.elo.rating;
