// Dates and times, in the reader's zone wherever that is the truth.

const DAY_MS = 86_400_000;

export const clock = (time, timeStyle = "short") =>
  new Date(time).toLocaleTimeString(undefined, { timeStyle });

/** The games of a file with no dates all stand at the start of 1970. */
export const isUndated = (time) => time != null && new Date(time).getTime() === 0;

const dayIn = (timeZone, time) =>
  new Date(time).toLocaleDateString(undefined, { dateStyle: "medium", timeZone });
/** A date such as 2024-03-01, which is the same in every zone. */
export const bareDay = (date) => dayIn("UTC", date);

/** What the reader's clock showed at a time, as a `datetime-local` input writes it. */
export function localTime(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/**
 * How to write a league's times. Midnight UTC is a moment like any other if its games have times
 * of day. If they do not, it stands for a bare date, which must not slip a day in the west.
 */
export function calendar(hasTimesOfDay) {
  const isBare = (time) => !hasTimesOfDay && new Date(time).getTime() % DAY_MS === 0;
  const day = (time) =>
    isUndated(time) ? "No date" : dayIn(isBare(time) ? "UTC" : undefined, time);
  const hasClock = (time) => !isBare(time) && !isUndated(time);
  const isToday = (time) => new Date(time).toDateString() === new Date().toDateString();
  return {
    isBare,
    day,
    /** The time of day for what happened today, and the date for all else. */
    when: (time) => (hasClock(time) && isToday(time) ? clock(time) : day(time)),
    /** The date, with the time of day if there is one. */
    moment: (time) =>
      hasClock(time) ? `${isToday(time) ? "Today" : day(time)}, ${clock(time)}` : day(time),
    /** The first moment after a date. */
    endOf: (date) => new Date(`${date}T24:00${hasTimesOfDay ? "" : "Z"}`).toISOString(),
  };
}
