// The list of leagues, and the banner above each league's views.

import { get, leaguePath } from "./api.js";
import { fill, h } from "./dom.js";
import { count, day, plural } from "./format.js";
import { crest, empty, loading, pager, parameterInput, showValue, stat } from "./parts.js";
import { leagueUrl } from "./routes.js";

const PAGE = 60;
const SECTIONS = { "": "Leaderboard", games: "Games", forecast: "Head to head" };

export function leaguesView() {
  const label = "Find a league";
  const input = parameterInput("search", {
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
  const toolbar = h("div.toolbar", { hidden: true }, input);
  const list = h("div", loading());

  async function refresh({ search, offset }) {
    showValue(input, search);
    const { leagues, total } = await get("leagues", {
      search: search?.trim(),
      offset,
      limit: PAGE,
    });
    toolbar.hidden = !total && !search;
    if (!total) return fill(list, search ? empty("No league matches") : firstSteps());
    fill(list, h("div.leagues", leagues.map(leagueCard)), pager(offset, PAGE, total));
  }

  return { title: "Leagues", element: h("div.stack", toolbar, list), refresh, pollMs: 2000 };
}

const leagueCard = ({ league, teams, games, last_played_at }) =>
  h(
    "a.card.league",
    { href: leagueUrl(league), "data-key": league },
    h("h2", crest({ team: league, name: league }), h("span", league)),
    h(
      "dl",
      stat("Teams", count(teams)),
      stat("Games", count(games)),
      stat("Last game", last_played_at ? day(last_played_at) : "–"),
    ),
  );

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
    step("Feed a file of results", `${rankwire} feed results.csv --league office`),
    step(
      "Or post one game",
      `curl ${gateway}/v1/events -H 'Content-Type: application/json' \\\n  -d '${JSON.stringify(game)}'`,
    ),
    step("Or watch a simulated league", `${rankwire} demo`),
    h("p", "If this gateway has a token, set RANKWIRE_TOKEN, or send it as a bearer token."),
  );
}

export function leagueBanner(league) {
  const facts = h("p.facts");
  const connection = h("span", { role: "status" });
  const tabs = h("nav.tabs", { "aria-label": "League" });
  return {
    league,
    element: h("div.wrap", h("div.title", h("h1", league), connection), facts, tabs),
    select(section) {
      const tab = ([name, label]) =>
        h(
          "a",
          { href: leagueUrl(league, name), "aria-current": name === section && "page" },
          label,
        );
      fill(tabs, Object.entries(SECTIONS).map(tab));
    },
    showConnection(isOpen) {
      if (!isOpen && !connection.hasChildNodes()) return;
      fill(connection, isOpen ? h("span.pill.on", "Live") : h("span.pill", "Reconnecting"));
    },
    async refresh() {
      const { teams, games, season, last_played_at, stale } = await get(leaguePath(league));
      const parts = [
        season != null && `Season ${season}`,
        plural(teams, "team"),
        plural(games, "game"),
        last_played_at && `last played ${day(last_played_at)}`,
      ];
      const warning = stale && h("span.pill.warn", "Replaying the log: ratings are behind");
      fill(facts, parts.filter(Boolean).join(" · "), warning);
    },
  };
}
