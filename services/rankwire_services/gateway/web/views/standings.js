// A season's table by points, with each team's chances of the title and of relegation.

import { onStatus } from "../api.js";
import { fill, h } from "../dom.js";
import { field, select } from "../forms/form.js";
import { untilSettledChange } from "../league/league.js";
import { empty, loading, pager } from "../parts/common.js";
import { basis, standingsTable } from "../parts/standings-table.js";
import { FIRST_PAGE, adjust } from "../routes.js";

const PAGE = 200;
// A simulation is too costly to repeat for every goal.
const SIMULATION_MS = 5000;
const MOST_RELEGATED = 6;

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
      bottom !== null && [
        "Places relegated",
        "bottom",
        [
          ["0", "None"],
          ...pairs(Array.from({ length: Math.max(MOST_RELEGATED, bottom) }, (_, at) => at + 1)),
        ],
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
        onStatus([400, 500], ({ message }) => ({ problem: message })),
      ),
    ]);
    return () => {
      const relegated = future.open_games ? Number(bottom ?? usuallyRelegated(page)) : null;
      drawControls(page, stage, relegated);
      if (!page.total) return fill(body, empty("No games yet"));
      const notes = [...new Set([...page.notices, ...(future.open_games ? future.notices : [])])];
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

/** A league does not say. It is three in most of 12 teams or more, and none in one of groups. */
function usuallyRelegated({ standings, total }) {
  if (standings.some(({ group }) => group !== null)) return 0;
  return total >= 12 ? 3 : 1;
}
