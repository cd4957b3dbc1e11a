// How the gateway read a file, and what importing it would change.

import { h } from "../dom.js";
import { count, plural, score } from "../format.js";
import { STATUSES } from "../league/games.js";
import { calendar } from "../times.js";
import { table } from "./table.js";

const COLUMNS = [
  ["Date", "date", (event) => event.played_at && day(event.played_at)],
  ["Game", "name", contestants],
  ["Result", "number", result],
];
const NAMED_SIDES = 4;
// Too few games are at hand to tell, so one at midnight UTC is taken to have only a date.
const { day } = calendar(false);

export function filePreview(report) {
  const { games, teams, first_played_at: first, last_played_at: last, changes, problems } = report;
  const span = first ? `from ${day(first)} to ${day(last)}` : "with no dates";
  const warnings = [
    report.deletes && "This file first deletes all that the league holds.",
    report.conflict,
    ...report.notices,
  ];
  return [
    h("h3", `${plural(games, "game")} among ${plural(teams, "team")}, ${span}`),
    h("pre", report.summaries.join("\n")),
    report.sample.length > 0 && table("The first games", COLUMNS, report.sample),
    warnings.filter(Boolean).map((warning) => h("p.notice", warning)),
    problems.length > 0 &&
      h(
        "div.notice",
        "These rows will be left out:",
        h("pre", { tabindex: 0 }, problems.join("\n")),
      ),
    changes && h("p", effects(changes, report.other_events)),
  ];
}

function effects(changes, others) {
  const parts = [
    `Importing adds ${plural(changes.new, "game")}`,
    changes.updated && `corrects ${count(changes.updated)}`,
    changes.voided && `voids ${count(changes.voided)}`,
    changes.unchanged && `finds ${count(changes.unchanged)} already there`,
    changes.stale && `keeps the league's later version of ${count(changes.stale)}`,
    others && `sends ${plural(others, "event")} about teams or settings`,
  ];
  return `${new Intl.ListFormat("en").format(parts.filter(Boolean))}.`;
}

function contestants(event) {
  const sides = event.sides?.toSorted((a, b) => a.place - b.place).map(({ team }) => team) ?? [
    event.home,
    event.away,
  ];
  const names = sides.slice(0, NAMED_SIDES).map((ids) => [ids ?? []].flat().join(" & "));
  const game = names.join(event.sides ? ", " : " v ") + (sides.length > NAMED_SIDES ? ", …" : "");
  return h("bdi", game);
}

function result({ status = "final", home_score, away_score, result: winner }) {
  if (status !== "final") return STATUSES[status].label;
  if (home_score != null) return `${score(home_score)}–${score(away_score)}`;
  return { home: "Home won", away: "Away won", draw: "Draw" }[winner] ?? STATUSES.final.label;
}
