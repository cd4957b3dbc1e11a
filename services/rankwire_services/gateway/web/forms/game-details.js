// The part of the result form that seldom needs a touch: the date, season, status and venue.

import { h } from "../dom.js";
import { STATUSES, isOpen } from "../league/games.js";
import { isUndated, localTime } from "../times.js";
import { field, numberInput, select } from "./form.js";

const STATUS_OPTIONS = ["final", "forfeit", "in_progress", "scheduled"].map((name) => [
  name,
  STATUSES[name].label,
]);

/** Returns `{ element, read(now) }`, filled in from `event`. A new game's has no `played_at`. */
export function gameDetails(league, event) {
  const { last_played_at: last } = league.detail;
  const sample = event.played_at ?? last;
  // A league of bare dates stays one, or its older games would be read as midnight UTC.
  const isBare = sample && !isUndated(sample) && league.calendar.isBare(sample);
  const hasDate = event.played_at && !isUndated(event.played_at);
  const written = (time) => (isBare ? time.slice(0, 10) : localTime(time));
  const stored = hasDate ? written(event.played_at) : "";
  // A fixture that is played ahead of its time moves to now, unless it stays a fixture.
  const isEarly = isOpen(event) && stored > localTime(Date.now());
  const date = h("input", {
    type: isBare ? "date" : "datetime-local",
    value: !isEarly && stored,
    max: "9999-12-30" + (isBare ? "" : "T00:00"),
  });
  const season = numberInput({ value: event.season, step: 1, min: null, inputmode: "numeric" });
  const status = select(STATUS_OPTIONS, event.status === "forfeit" ? "forfeit" : "final", {
    onchange() {
      if (isEarly && ["", stored].includes(date.value))
        date.value = status.value === "scheduled" ? stored : "";
    },
  });
  const neutral = h("input", { type: "checkbox", checked: event.neutral });

  function time(now) {
    if (event.played_at && (date.value ? date.value === stored : !isEarly))
      return { played_at: event.played_at };
    if (!isBare) return { played_at: (date.value ? new Date(date.value) : now).toISOString() };
    // Games of one date are then rated in the order that they were entered.
    return {
      played_at: date.value || localTime(now).slice(0, 10),
      sequence: event.sequence ?? now.getTime(),
    };
  }

  /** A game that comes before others takes the season that was running then. */
  function seasonAt(played_at) {
    if (season.value) return season.valueAsNumber;
    const isLatest =
      !date.value || !(Date.parse(played_at) < Date.parse(league.detail.last_played_at));
    return (!event.game_id || isOpen(event)) && isLatest ? seasonToEnter(league) : undefined;
  }

  function read(now) {
    const when = time(now);
    return {
      ...when,
      season: seasonAt(when.played_at),
      status: status.value,
      neutral: neutral.checked,
    };
  }

  const element = h(
    "details",
    h("summary", "Date, season and more"),
    h(
      "div.fields",
      field(event.played_at && !isEarly ? "Date" : "Date, if not now", date),
      h(
        "div.pair",
        field(event.game_id ? "Season" : "Season, if not the present one", season),
        field("Status", status),
      ),
      h("label", neutral, "Neither side was at home"),
    ),
  );
  return { element, read };
}

/** The season that the organiser has started, unless the league's games have reached it. */
export function presentSeason({ settings: { entry_season }, detail: { season } }) {
  return entry_season != null && entry_season > (season ?? -Infinity) ? entry_season : season;
}

/** Where dates start the seasons, a number on every game would keep the next from ever coming. */
function seasonToEnter(league) {
  const season = presentSeason(league);
  const goesByDate = league.settings.season_start && season === league.detail.season;
  return goesByDate || season === null ? undefined : season;
}
