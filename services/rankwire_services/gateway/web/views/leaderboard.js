// A league's table by any of its methods, among its live games and latest results.

import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { latestGames } from "../league/latest-games.js";
import { TABLE_ROWS } from "../league/league.js";
import { methodOf } from "../league/methods.js";
import { readRanking } from "../league/rankings.js";
import * as parts from "../parts/common.js";
import { gameCards } from "../parts/game-card.js";
import { animate, rankingTable } from "../parts/ranking-table.js";
import { FIRST_PAGE, urlWith } from "../routes.js";
import { bareDay, isUndated } from "../times.js";

const GAMES = { in_progress: 12, scheduled: 12, final: 7 };
// The gateway holds a version of a ranking for a minute after each read.
const HOLD_MS = 30_000;

export function leaderboardView(league) {
  const searchInput = parts.searchInput("Find a team");
  const dateInput = parts.parameterInput("date", { type: "date", max: "9999-12-30" });
  const asOf = h("label", "As of", dateInput);
  const [methods, remarks, results] = [h("div"), h("div"), h("div.results")];
  const board = h("div.board", parts.loading());
  const strip = h("section.strip", { "aria-label": "Live and coming games" });
  const side = parts.card("Latest results", results);
  const main = h(
    "section.card.paged",
    h("header.toolbar", methods, searchInput, asOf),
    remarks,
    board,
  );
  const view = {
    title: "Leaderboard",
    element: h("div.stack", strip, h("div.columns", main, side)),
    load,
  };
  let lastQuestion;

  async function load(parameters) {
    const [page, lists] = await Promise.all([
      readRanking(league, parameters),
      latestGames(league, parameters.date ? {} : GAMES),
    ]);
    return () => {
      drawGames(lists);
      drawControls(page, parameters);
      drawTable(page, parameters);
      league.follow(parameters.method);
      view.pollMs = parameters.version && HOLD_MS;
      view.facts = parameters.date && [
        `As of ${bareDay(parameters.date)}`,
        plural(page.total, "team"),
      ];
    };
  }

  function drawGames(lists) {
    const [live = [], coming = [], finals = []] = lists.map(({ games }) =>
      gameCards(league, games),
    );
    fill(strip, live, coming);
    side.hidden = !finals.length;
    fill(
      results,
      finals,
      h("a.more", { href: league.url("games", { status: "final" }) }, "All results"),
    );
  }

  function drawControls(page, parameters) {
    const names = [...new Set([...league.settings.methods, page.method])];
    const value = (name) => (name === names[0] ? "" : name);
    const options = names.map((name) => [value(name), methodOf(name).title]);
    fill(methods, parts.choices("method", value(page.method), options));
    parts.showValue(searchInput, parameters.search);
    parts.showValue(dateInput, parameters.date);
    asOf.hidden = isUndated(league.detail.last_played_at);
    fill(
      remarks,
      remarksOn(league, page, parameters).map((words) => h("p.past", words)),
    );
  }

  function drawTable(page, parameters) {
    const redraw = () =>
      fill(
        board,
        page.rankings.length
          ? rankingTable(league, page, parameters)
          : nothing(league, page, parameters),
        parts.pager(
          page.offset ?? parameters.offset,
          TABLE_ROWS,
          page.matches ?? page.total,
          page.version,
        ),
      );
    const question = JSON.stringify(parameters);
    if (question === lastQuestion) return animate(board, redraw);
    lastQuestion = question;
    redraw();
    board.querySelector("tr[aria-current]")?.scrollIntoView({ block: "center" });
  }

  return view;
}

/** What a reader must know of a table that is not simply the live one. */
function remarksOn(league, page, { date, version }) {
  const link = (label, changes) => h("a", { href: urlWith(changes) }, label);
  const isHeld = version && !date && !page.hasShifted && league.detail.version > page.version;
  return [
    date && [
      `The table at the end of ${bareDay(date)}. `,
      link("Back to the live table", { date: null, ...FIRST_PAGE }),
    ],
    isHeld && [
      "There are newer results. The table is held still, so that no team moves between pages. ",
      link("Bring it up to date", { version: null }),
    ],
    page.hasShifted && [
      "The table has changed since the first page, so teams may have moved between pages. ",
      link("Start again", FIRST_PAGE),
    ],
    page.lacksTeam && "The team that was highlighted is not in this table.",
  ].filter(Boolean);
}

function nothing(league, { method, problem }, { search, date, offset }) {
  if (problem) return parts.empty(`${methodOf(method).title} cannot rank this league`, problem);
  if (Number(offset)) return parts.empty("The table ends before this page");
  if (search) return parts.empty("No team matches");
  return parts.empty(date ? "No final games by then" : "No final games yet");
}
