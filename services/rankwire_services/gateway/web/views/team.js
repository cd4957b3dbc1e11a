// One team: its open games, its ratings, and what each game did to them.

import { fill, h } from "../dom.js";
import { count, plural, record } from "../format.js";
import { playerForms } from "../forms/player-forms.js";
import { latestGames } from "../league/latest-games.js";
import { GAME_METHOD, furtherColumns, methodsOf } from "../league/methods.js";
import { lineChart } from "../parts/chart.js";
import * as parts from "../parts/common.js";
import { gameCards } from "../parts/game-card.js";
import { guarded } from "../parts/guarded.js";
import { chartPoints, gameTable, methodFor, outcome } from "../parts/team-games.js";
import { BadAddress } from "../routes.js";
import { rights } from "../session.js";

const PAGE = 25;
const MOST_IN_A_READ = 10_000;
const OPEN_GAMES = { in_progress: 6, scheduled: 6 };
const [FEWEST_CHARTED, USUALLY_CHARTED] = [20, 100];
const SPANS = [
  [`${FEWEST_CHARTED}`, `Last ${FEWEST_CHARTED}`],
  ["", `Last ${USUALLY_CHARTED}`],
  ["all", "All"],
];

export function teamView(league) {
  const summary = h("section.card.profile", parts.loading());
  const strip = h("section.strip", { "aria-label": "Live and coming games" });
  const [heading, spans, games] = [h("h2"), h("div.toolbar"), h("div")];
  const chart = lineChart({ title: "Rating after each game", height: 280 });
  const history = h(
    "div.stack",
    { hidden: true },
    h("section.card", h("header", heading, spans), chart.element),
    h("div.paged", parts.card("Games", games)),
  );
  const forms = playerForms(league);
  const gate = guarded(() => forms.element);
  const read = (id, limit, offset) => league.read("team", { id, limit, offset });

  /** The team with its last `wanted` games, which may take several reads. */
  async function readTeam(id, wanted) {
    const team = await read(id, Math.min(wanted, MOST_IN_A_READ));
    const found = new Map(team.games.map((game) => [game.game_id, game]));
    for (let offset = found.size; offset < Math.min(wanted, team.total); offset += MOST_IN_A_READ) {
      for (const game of (await read(id, MOST_IN_A_READ, offset)).games)
        found.set(game.game_id, game);
    }
    return { ...team, games: [...found.values()] };
  }

  async function load({ id, span, offset }) {
    if (!id) throw new BadAddress("team");
    const charted = span === "all" ? Infinity : Number(span ?? USUALLY_CHARTED);
    const team = await readTeam(id, Math.max(charted, PAGE));
    const [page, open] = await Promise.all([
      offset ? read(id, PAGE, offset) : team,
      latestGames(league, OPEN_GAMES, team.team),
    ]);
    return () => {
      const method = methodFor(league, team.games);
      document.title = `${team.name} · ${league.id} · Rankwire`;
      fill(summary, profile(league, team));
      fill(
        strip,
        open.map((list) => gameCards(league, list.games)),
      );
      gate.show(rights.send_teams);
      forms.show(team);
      history.hidden = !team.total;
      fill(heading, `${method.title} after each game`);
      fill(spans, team.total > FEWEST_CHARTED && parts.choices("span", span, SPANS));
      chart.draw(
        chartPoints(league, method, team.games.slice(0, charted), team.total),
        method.format,
      );
      fill(
        games,
        gameTable(league, method, page.games.slice(0, PAGE)),
        parts.pager(offset, PAGE, team.total),
      );
    };
  }

  return { title: "Team", element: h("div.stack", strip, summary, gate.element, history), load };
}

function profile(league, team) {
  const action = (label, view, parameters) =>
    h("a.button", { href: league.url(view, parameters) }, label);
  const methods = methodsOf(league);
  const listed = methods.filter(({ name }) => team[name]);
  const form = team.games.slice(0, 5).reverse().map(outcome);
  const standing = (method) => {
    const { rank, rating, status, movement } = team[method.name] ?? { status: "not listed" };
    const note = rank ? `Rank ${count(rank)}` : status;
    return parts.stat(method.title, method.format(rating), note, parts.climb(movement?.rank));
  };
  const details = (method) =>
    furtherColumns(team[method.name]).map((column) =>
      parts.stat(column.title, column.text(team[method.name], method), method.title),
    );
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
        listed.length > 0 &&
          action("Show in the table", "", { method: league.method, around: team.team }),
        action("Head to head", "forecast", { home: team.team }),
      ),
    ),
    h(
      "dl.stats",
      methods.map(standing),
      // This entry is always there, and counts every game, where a method's window may not.
      parts.stat(
        "W–D–L",
        team[GAME_METHOD] ? record(team[GAME_METHOD]) : "–",
        plural(team.total, "game"),
      ),
      listed.map(details),
    ),
  ];
}
