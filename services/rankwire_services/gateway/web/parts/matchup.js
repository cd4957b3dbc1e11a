// The forecast for one pairing: the blend, and each method's own view.

import { outcomes } from "../chances.js";
import { h } from "../dom.js";
import { fixed, plural, signed } from "../format.js";
import { methodsOf } from "../league/methods.js";
import { lineup } from "./common.js";
import { odds } from "./game-card.js";
import { table } from "./table.js";

// A spread below this is written as 0.0.
const LEVEL = 0.05;
const chance = (name) => (view) => outcomes(view)[name]?.text ?? "–";
const COLUMNS = [
  ["Method", "name", (view) => h("b", view.title)],
  ["Home rating", "number wide", (view) => view.format?.(view.home_rating)],
  ["Away rating", "number wide", (view) => view.format?.(view.away_rating)],
  ["Home", "number", chance("home")],
  ["Draw", "number", chance("draw")],
  ["Away", "number", chance("away")],
  ["Spread", "number", (view) => signed(view.spread)],
];

export function matchupFigures(league, matchup) {
  const { spread, home_name, away_name } = matchup;
  const contender = (side) => {
    const players = matchup[`${side}_players`] ?? [
      { team: matchup[side], name: matchup[`${side}_name`] },
    ];
    return h(
      `div.contender.${side}`,
      lineup(league, players),
      h("b", chance(side)(matchup)),
      h("span", "to win"),
    );
  };
  const favourite = h("bdi", spread > 0 ? home_name : away_name);
  const margin =
    Math.abs(spread) < LEVEL ? "Level" : [favourite, ` by ${fixed(Math.abs(spread), 1)}`];
  const methods = methodsOf(league);
  const views = methods
    .filter(({ name }) => matchup[name])
    .map((method) => ({ ...method, ...matchup[method.name] }));
  const silent = methods.filter(({ name }) => !matchup[name]);
  return [
    h(
      "div.matchup",
      contender("home"),
      h("div.spread", h("span", "Expected margin"), h("b", margin)),
      contender("away"),
      odds(matchup),
    ),
    table("Each method's forecast", COLUMNS, [...views, { ...matchup, title: "Blend" }]),
    h(
      "p.footnote",
      `Calibrated on ${plural(matchup.calibrated_on, "game")} of this league.`,
      silent.map(({ title }) => ` ${title} gives no forecast for these two.`),
    ),
  ];
}
