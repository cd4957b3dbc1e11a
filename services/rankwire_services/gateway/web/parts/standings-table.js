// Standings as a table, with the odds that a simulation gives, and what those rest on.

import { percent } from "../chances.js";
import { h } from "../dom.js";
import { count, fixed, plural, record, signed } from "../format.js";
import { urlWith } from "../routes.js";
import { teamLink } from "./common.js";
import { table } from "./table.js";

/** `future` is the simulation, and `relegated` is how many of the last places go down. */
export function standingsTable(league, standings, future, relegated) {
  const outlooks = new Map(future.teams?.map((outlook) => [outlook.team, outlook]));
  const ahead = (cell) => (row) => outlooks.has(row.team) && cell(outlooks.get(row.team));
  const sum = (shares) => shares.reduce((total, share) => total + share);
  const hasOdds = future.open_games > 0;
  const hasGroups = standings.some(({ group }) => group !== null);
  const columns = [
    ["#", "rank", (row) => h("b", count(row.rank))],
    ["Team", "name", (row) => teamLink(league, row)],
    ["Games", hasOdds ? "number wide" : "number", (row) => count(row.games)],
    ["W–D–L", hasOdds ? "number wider" : "number", record],
    ["Diff.", "number wide", (row) => signed(row.scored - row.conceded, 0)],
    ["Pts", "number rating", (row) => count(row.points)],
    hasOdds && ["Final points", "number wider", ahead(finalPoints)],
    hasOdds && [
      hasGroups ? "Wins group" : "Title",
      "number",
      ahead(({ places }) => chance(places[0], "up")),
    ],
    relegated > 0 && [
      "Relegation",
      "number",
      ahead(({ places }) => chance(sum(places.slice(-relegated)), "down")),
    ],
  ];
  return table("Standings", columns, standings, {
    key: ({ team }) => team,
    section: ({ group }) => group ?? "",
  });
}

const finalPoints = ({ expected_points, points_low, points_high }) => [
  fixed(expected_points),
  h("small", ` ${count(points_low)}–${count(points_high)}`),
];
const chance = (share, kind) =>
  h(`span.chance.${kind}`, { vars: { "--share": share } }, percent(share));

/** What the odds rest on, or why there are none. */
export function basis({ problem, open_games, missing_games, runs }, relegated, roundRobin) {
  const link = (label, round_robin) => h("a", { href: urlWith({ round_robin }) }, label);
  const undo = roundRobin && [" ", link("Use only the stored fixtures", null), "."];
  if (problem) return ["There are no odds. ", problem, undo];
  if (!open_games) {
    const offer = [
      " See the odds if every pair meets ",
      link("once", 1),
      " or ",
      link("twice", 2),
      ".",
    ];
    return [
      "No games are left to play, so there are no odds.",
      undo || (missing_games > 0 && offer),
    ];
  }
  return [
    `The odds come from ${plural(runs, "simulation")} of the ${plural(open_games, "game")} left`,
    roundRobin ? ` if every pair meets ${roundRobin === "1" ? "once" : "twice"}.` : ".",
    relegated > 0 &&
      ` Relegation is the last ${relegated === 1 ? "place" : `${relegated} places`}.`,
    " Final points have their mean, and the range that holds 80% of outcomes.",
    undo,
  ];
}
