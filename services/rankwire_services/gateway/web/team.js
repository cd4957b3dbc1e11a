// One team: its ratings, its Elo over time, and what each game did to it.

import { get, leaguePath } from "./api.js";
import { lineChart } from "./chart.js";
import { fill, h } from "./dom.js";
import { METHODS, count, day, elo, fixed, plural, record, signed, when } from "./format.js";
import { gameCard, openGames } from "./games.js";
import * as parts from "./parts.js";
import { leagueUrl } from "./routes.js";

const PAGE = 25;
const SPANS = [
  ["20", "20"],
  ["", "100"],
  ["1000", "1,000"],
];
const VENUES = { home: "Home", away: "Away", neutral: "Neutral" };

export function teamView(league) {
  const summary = h("section.card.profile", parts.loading());
  const strip = h("section.strip", { "aria-label": "Live and coming games" });
  const spans = h("div.toolbar");
  const chart = lineChart({ title: "Elo after each game", height: 280, format: elo });
  const games = h("div");
  const history = h(
    "div.stack",
    { hidden: true },
    h("section.card", h("header", h("h2", "Elo after each game"), spans), chart.element),
    parts.card("Games", games),
  );
  const getTeam = (parameters) => get(leaguePath(league, "team"), parameters);

  async function showTeam({ id, span, offset }) {
    const team = await getTeam({ id, limit: span ?? 100 });
    const listed = offset ? (await getTeam({ id, offset, limit: PAGE })).games : team.games;
    if (summary.isConnected) document.title = `${team.name} · ${league} · Rankwire`;
    fill(summary, profile(team));
    history.hidden = !team.total;
    fill(spans, team.total > 20 && ["Last", parts.choices("span", span, SPANS)]);
    chart.draw(points(team.games));
    fill(games, gameTable(league, listed.slice(0, PAGE)), parts.pager(offset, PAGE, team.total));
  }

  async function showOpenGames({ id }) {
    fill(
      strip,
      (await openGames(league, 6, id)).map((game) => gameCard(league, game)),
    );
  }

  return {
    title: "Team",
    element: h("div.stack", summary, history, strip),
    refresh: (parameters) => Promise.all([showTeam(parameters), showOpenGames(parameters)]),
  };
}

function profile(team) {
  const { league, massey } = team;
  const action = (label, view, parameters) =>
    h("a.button", { href: leagueUrl(league, view, parameters) }, label);
  const standing = (method) => {
    const { rank, rating, status, movement } = team[method] ?? { status: "not listed" };
    const { name, rating: format } = METHODS[method];
    return parts.stat(
      name,
      format(rating),
      rank ? `Rank ${count(rank)}` : status,
      parts.climb(movement?.rank),
    );
  };
  const form = team.games.slice(0, 5).reverse().map(outcome);
  return [
    h(
      "header",
      parts.crest(team),
      h(
        "div",
        h("h2", h("bdi", team.name)),
        h("div.form", { title: "The latest game is last" }, form),
      ),
      h(
        "div.toolbar",
        team.elo && action("Show in the table", "", { around: team.team }),
        action("Head to head", "forecast", { home: team.team }),
      ),
    ),
    h(
      "dl.stats",
      standing("elo"),
      standing("massey"),
      parts.stat("W–D–L", team.elo ? record(team.elo) : "–", plural(team.total, "game")),
      massey?.offence != null && parts.stat("Offence", fixed(massey.offence, 2), "Part of Massey"),
      massey?.defence != null &&
        parts.stat("Defence", fixed(massey.defence, 2), "Higher is better"),
      massey?.schedule != null &&
        parts.stat("Schedule", signed(massey.schedule, 2), "Mean opponent"),
    ),
  ];
}

const outcome = (game) =>
  h(`span.outcome.${game.outcome}`, { title: game.outcome }, game.outcome[0].toUpperCase());
const score = (game) =>
  game.score == null ? "" : `${count(game.score)}–${count(game.opponent_score)}`;

function points(games) {
  const first = games.at(-1);
  if (!first) return [];
  const after = (game) => ({
    y: game.elo_after,
    label: when(game.played_at),
    note: `${game.outcome} ${score(game)} v ${game.opponent_name}`,
  });
  const start = { y: first.elo_before, label: `Before ${day(first.played_at)}` };
  return [start, ...games.map(after).reverse()];
}

function gameTable(league, games) {
  const columns = {
    Date: "date",
    Opponent: "name",
    Venue: "wider",
    Result: "result",
    "Their Elo": "number wide",
    Effect: "number",
    Elo: "number rating wide",
  };
  const row = (game) => ({
    key: game.game_id,
    cells: [
      when(game.played_at),
      parts.teamLink(league, { team: game.opponent, name: game.opponent_name }),
      VENUES[game.venue],
      [outcome(game), score(game)],
      elo(game.opponent_elo),
      parts.change(game.elo_after - game.elo_before),
      elo(game.elo_after),
    ],
  });
  return parts.table("Games", columns, games.map(row));
}
