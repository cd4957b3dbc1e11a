// The list of leagues.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { crest, empty, loading, pager, searchInput, showValue, stat } from "../parts/common.js";
import { leagueUrl } from "../routes.js";
import { rights } from "../session.js";
import { calendar, isUndated } from "../times.js";

const PAGE = 60;

export function leaguesView() {
  const input = searchInput("Find a league");
  const create = h("a.button.primary", { href: "#/new" }, "New league");
  const toolbar = h("div.toolbar", { hidden: true }, input, create);
  const list = h("div", loading());

  async function load({ search, offset }) {
    const { leagues, total } = await get("leagues", {
      search: search?.trim(),
      offset,
      limit: PAGE,
    });
    return () => {
      showValue(input, search);
      toolbar.hidden = !total && !search;
      create.hidden = !rights.owner;
      if (!total) return fill(list, search ? empty("No league matches") : firstSteps());
      fill(list, h("div.leagues", leagues.map(leagueCard)), pager(offset, PAGE, total));
    };
  }

  return { title: "Leagues", element: h("div.stack.paged", toolbar, list), load, pollMs: 2000 };
}

const leagueCard = ({ league, teams, games, last_played_at: last }) =>
  h(
    "a.card.league",
    { href: leagueUrl(league), "data-key": league },
    h("h2", crest({ team: league, name: league }), h("span", league)),
    h("dl", stat("Teams", count(teams)), stat("Games", count(games)), lastGame(last)),
  );

/** The list does not say whether midnight UTC is a league's bare date or a time of day. */
function lastGame(time) {
  const { day, isBare } = calendar(false);
  const isInDoubt = time && isBare(time) && !isUndated(time);
  return stat(isInDoubt ? "Last game (UTC)" : "Last game", time ? day(time) : "–");
}

function firstSteps() {
  const game = {
    league: "office",
    game_id: 1,
    played_at: new Date().toISOString().slice(0, 10),
    home: "Reds",
    away: "Blues",
    home_score: 3,
    away_score: 1,
  };
  const gateway = new URL(".", location.href).href.slice(0, -1);
  const rankwire =
    gateway === "http://127.0.0.1:7400" ? "rankwire" : `RANKWIRE_URL=${gateway} rankwire`;
  const step = (title, command) => [h("h3", title), h("pre", { tabindex: 0 }, h("code", command))];
  return h(
    "section.card.narrow.steps",
    h("h2", "No games yet"),
    h("p", "A league exists from its first game, and shows here as soon as that arrives."),
    rights.owner && h("p", h("a.button.primary", { href: "#/new" }, "Create a league")),
    step("Feed a file of results", `${rankwire} feed results.csv --league office`),
    step(
      "Or post one game",
      `curl ${gateway}/v1/events -H 'Content-Type: application/json' \\\n  -d '${JSON.stringify(game)}'`,
    ),
    step("Or watch a simulated league", `${rankwire} demo`),
    h("p", "If this gateway has a token, set RANKWIRE_TOKEN, or send it as a bearer token."),
  );
}
