// A season's table by points, with each team's chances of the title and of relegation.

import { onStatus } from "../api.js";
import { percent } from "../chances.js";
import { fill, h } from "../dom.js";
import { field, select } from "../forms/form.js";
import { count, fixed, plural, record, signed } from "../format.js";
import { untilSettledChange } from "../league/league.js";
import { empty, loading, pager, table, teamLink } from "../parts/common.js";
import { FIRST_PAGE, adjust, urlWith } from "../routes.js";

const PAGE = 200;
// A simulation is too costly to repeat for every goal.
const SIMULATION_MS = 5000;
// A league does not say how many go down. Three do in most leagues of this size or more.
const [USUALLY_RELEGATED, LARGE_LEAGUE, MOST_RELEGATED] = [3, 12, 6];

export function standingsView(league) {
  const [toolbar, body] = [h("header.toolbar"), h("div", loading())];
  const simulatedAt = new WeakMap();
  let controlsShown;

  async function simulate(parameters) {
    const follow = (answer, change) =>
      performance.now() - simulatedAt.get(answer) < SIMULATION_MS
        ? untilSettledChange(answer, change)
        : null;
    const answer = await league.read("simulation", parameters, follow);
    if (!simulatedAt.has(answer)) simulatedAt.set(answer, performance.now());
    return answer;
  }

  function drawControls(page, stage, bottom) {
    const pairs = (values) => values.map((value) => [`${value}`, `${value}`]);
    const controls = [
      ["Season", "season", pairs(page.seasons.toReversed()), `${page.season}`],
      ["Stage", "stage", [["", "All"], ...pairs(page.stages)], stage ?? ""],
      bottom && [
        "Places relegated",
        "bottom",
        pairs(Array.from({ length: MOST_RELEGATED }, (_, at) => at + 1)),
        `${bottom}`,
      ],
    ].filter((control) => control && control[2].length > 1);
    const control = ([label, name, options, chosen]) => {
      // Another season may not have this stage.
      const onchange = ({ target }) =>
        adjust({ ...(name === "season" && { stage: null }), [name]: target.value, ...FIRST_PAGE });
      return field(label, select(options, chosen, { onchange, name }));
    };
    if (JSON.stringify(controls) === controlsShown) return;
    controlsShown = JSON.stringify(controls);
    const focused = toolbar.querySelector(":focus")?.name;
    toolbar.replaceChildren(
      h("h2", page.season == null ? "Standings" : `Season ${page.season}`),
      ...controls.map(control),
    );
    if (focused) toolbar.querySelector(`[name=${focused}]`)?.focus();
  }

  async function load({ season, stage, offset, bottom, round_robin }) {
    const [page, future] = await Promise.all([
      league.read("standings", { season, stage, offset, limit: PAGE }),
      simulate({ season, stage, round_robin }).catch(
        onStatus([400], ({ message }) => ({ problem: message })),
      ),
    ]);
    return () => {
      const usual = page.total >= LARGE_LEAGUE ? USUALLY_RELEGATED : 1;
      const relegated = future.open_games > 0 && Number(bottom ?? usual);
      drawControls(page, stage, relegated);
      if (!page.total) return fill(body, empty("No games yet"));
      const notes = [...new Set([...page.notices, ...(relegated ? future.notices : [])])];
      fill(
        body,
        standingsTable(league, page.standings, future, relegated),
        pager(offset, PAGE, page.total),
        h(
          "p.footnote",
          basis(future, relegated, round_robin),
          notes.map((note) => ` ${note}`),
        ),
      );
    };
  }

  return {
    title: "Standings",
    element: h("section.card.standings.paged", toolbar, body),
    load,
    pollMs: SIMULATION_MS,
  };
}

/** Without `relegated`, no game is left to play, and there are no odds. */
function standingsTable(league, standings, future, relegated) {
  const outlooks = new Map(future.teams?.map((outlook) => [outlook.team, outlook]));
  const ahead = (cell) => (row) => outlooks.has(row.team) && cell(outlooks.get(row.team));
  const sum = (shares) => shares.reduce((total, share) => total + share);
  const hasGroups = standings.some(({ group }) => group !== null);
  const columns = [
    ["#", "rank", (row) => h("b", count(row.rank))],
    ["Team", "name", (row) => teamLink(league, row)],
    ["Games", relegated ? "number wide" : "number", (row) => count(row.games)],
    ["W–D–L", relegated ? "number wider" : "number", record],
    ["Diff.", "number wide", (row) => signed(row.scored - row.conceded, 0)],
    ["Pts", "number rating", (row) => count(row.points)],
    ...(relegated
      ? [
          ["Final points", "number wider", ahead(finalPoints)],
          [
            hasGroups ? "Wins group" : "Title",
            "number",
            ahead(({ places }) => chance(places[0], "up")),
          ],
          [
            "Relegation",
            "number",
            ahead(({ places }) => chance(sum(places.slice(-relegated)), "down")),
          ],
        ]
      : []),
  ];
  const rows = standings.flatMap((row, at) => {
    const starts = hasGroups && row.group !== standings[at - 1]?.group;
    const line = { key: row.team, cells: columns.map(([, , cell]) => cell(row)) };
    return starts
      ? [h("tr.section", h("td", { colspan: columns.length }, row.group ?? "No group")), line]
      : [line];
  });
  return table("Standings", columns, rows);
}

const finalPoints = ({ expected_points, points_low, points_high }) => [
  fixed(expected_points),
  h("small", ` ${count(points_low)}–${count(points_high)}`),
];
const chance = (share, kind) =>
  h(`span.chance.${kind}`, { vars: { "--share": share } }, percent(share));

/** What the odds rest on, or why there are none. */
function basis({ problem, open_games, missing_games, runs }, relegated, roundRobin) {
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
    ` Relegation is the last ${relegated === 1 ? "place" : `${relegated} places`}.`,
    " Final points have their mean, and the range that holds 80% of outcomes.",
    undo,
  ];
}
