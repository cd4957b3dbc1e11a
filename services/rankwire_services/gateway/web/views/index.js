// Which view each address shows.

import { Problem } from "../api.js";
import { h } from "../dom.js";
import { enterView } from "./enter.js";
import { forecastView } from "./forecast.js";
import { gameView } from "./game.js";
import { gamesView } from "./games.js";
import { leaderboardView } from "./leaderboard.js";
import { leaguesView } from "./leagues.js";
import { manageView } from "./manage.js";
import { newLeagueView } from "./new-league.js";
import { signInView } from "./sign-in.js";
import { standingsView } from "./standings.js";
import { statusView } from "./status.js";
import { teamView } from "./team.js";

const SITE_VIEWS = new Map([
  ["", leaguesView],
  ["leagues", leaguesView],
  ["new", newLeagueView],
  ["sign-in", signInView],
  ["status", statusView],
]);
const LEAGUE_VIEWS = new Map([
  ["", leaderboardView],
  ["games", gamesView],
  ["game", gameView],
  ["forecast", forecastView],
  ["team", teamView],
  ["standings", standingsView],
  ["enter", enterView],
  ["manage", manageView],
]);

const missingView = () => ({
  title: "Rankwire",
  element: h("div"),
  load: () => Promise.reject(new Problem(404, "This address names no view.")),
});

export function viewFor({ path, section }, league) {
  const create = league ? LEAGUE_VIEWS.get(section) : SITE_VIEWS.get(path);
  return (create ?? missingView)(league);
}
