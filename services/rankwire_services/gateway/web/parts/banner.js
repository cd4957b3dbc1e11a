// The banner above each of a league's views: its name, its size, and the way to the other views.

import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { route } from "../routes.js";
import { rights } from "../session.js";
import { isUndated } from "../times.js";

const TABS = {
  "": "Leaderboard",
  standings: "Standings",
  games: "Games",
  forecast: "Head to head",
};

/** Returns `{ element, draw(past) }`. A view of the past gives the facts of its day as `past`. */
export function leagueBanner(league) {
  const facts = h("p.facts");
  const connection = h("span", { role: "status" });
  const tabs = h("nav.tabs", { "aria-label": "League" });
  const actions = h("div.toolbar.actions");
  let isPast = false;

  function showConnection() {
    const shows = league.detail && league.isLive !== null && !(isPast && league.isLive);
    fill(
      connection,
      shows && (league.isLive ? h("span.pill.on", "Live") : h("span.pill", "Reconnecting")),
    );
  }

  function tab([section, label]) {
    const href = league.url(section, section ? {} : { method: league.method });
    return h("a", { href, "aria-current": section === route().section && "page" }, label);
  }

  function draw(past) {
    const { detail } = league;
    isPast = Boolean(past);
    const warning = detail?.stale && h("span.pill.warn", "Replaying the log: ratings are behind");
    fill(facts, detail && (past ?? present(league)).filter(Boolean).join(" · "), warning);
    fill(tabs, detail && Object.entries(TABS).map(tab));
    const action = (kind, view, label) =>
      detail && view !== route().section && h(kind, { href: league.url(view) }, label);
    fill(
      actions,
      rights.send_games && action("a.button.bright", "enter", "Enter a result"),
      rights.send_teams && action("a.button", "manage", "Manage"),
    );
    showConnection();
  }

  league.onConnection = showConnection;
  return {
    element: h(
      "div.wrap",
      h("div.lead", h("div", h("div.title", h("h1", league.id), connection), facts), actions),
      tabs,
    ),
    draw,
  };
}

function present({ detail, calendar }) {
  const { teams, games, season, last_played_at: last } = detail;
  return [
    season != null && `Season ${season}`,
    plural(teams, "team"),
    plural(games, "game"),
    last && !isUndated(last) && `last played ${calendar.day(last)}`,
  ];
}
