// Games as score cards, and the view that lists them.

import { get, leaguePath } from "./api.js";
import { fill, h } from "./dom.js";
import { count, elo, percent, when } from "./format.js";
import { change, choices, empty, loading, pager, teamLink } from "./parts.js";
import { leagueUrl } from "./routes.js";

const PAGE = 48;
const PREVIEW = 12;
const STATUSES = {
  in_progress: { label: "Live", heading: "Live" },
  scheduled: { label: "Scheduled", heading: "Coming" },
  final: { label: "Final", heading: "Results" },
  forfeit: { label: "Forfeit", heading: "Forfeits" },
  void: { label: "Void", heading: "Void" },
};

export const getGames = (league, parameters) => get(leaguePath(league, "games"), parameters);

/** Up to `limit` live games, and then as many coming ones. */
export async function openGames(league, limit, team) {
  const pages = ["in_progress", "scheduled"].map((status) =>
    getGames(league, { status, limit, team }),
  );
  return (await Promise.all(pages)).flatMap((page) => page.games);
}

export function gamesView(league) {
  const filter = h("div.toolbar");
  const lists = h("div.stack", loading());

  async function list(status, offset, isPreview) {
    const limit = isPreview ? PREVIEW : PAGE;
    const { games, total } = await getGames(league, { status, offset, limit });
    if (!total) return null;
    const all = h("a", { href: leagueUrl(league, "games", { status }) }, `See all ${count(total)}`);
    return h(
      "section",
      { "data-key": status },
      h("div.heading", h("h2", STATUSES[status].heading), isPreview && total > limit && all),
      h(
        "div.games",
        games.map((game) => gameCard(league, game)),
      ),
      !isPreview && pager(offset, limit, total),
    );
  }

  async function refresh({ status, offset }) {
    const options = Object.entries(STATUSES).map(([value, { heading }]) => [value, heading]);
    fill(filter, choices("status", status, [["", "All"], ...options]));
    const statuses = status ? [status] : ["in_progress", "scheduled", "final"];
    const sections = await Promise.all(statuses.map((each) => list(each, offset, !status)));
    fill(lists, sections.some(Boolean) ? sections : h("div.card", empty("No such games")));
  }

  return { title: "Games", element: h("div.stack", filter, lists), refresh };
}

export function gameCard(league, game) {
  const { home, away, status, forecast } = game;
  const lead = Math.sign(home?.score - away?.score);
  const homeLead = status === "final" ? ({ home: 1, draw: 0, away: -1 }[game.result] ?? lead) : 0;
  const isAtStake = status === "in_progress" && home.elo_after != null;
  const time = game.played_at && when(game.played_at);
  const notes = [game.stage, game.neutral && "neutral", isAtStake ? "Elo if it ended now" : time];
  const line = (side, sideLead) =>
    h(
      "div.side",
      { class: sideLead < 0 && "lost" },
      teamLink(league, side),
      eloEffect(side, status),
      h("b.score", side.score == null ? sideLead > 0 && "W" : count(side.score)),
    );
  return h(
    `article.game.${status}`,
    { "data-key": game.game_id },
    h(
      "header",
      h("span.status", STATUSES[status].label),
      h("bdi", notes.filter(Boolean).join(" · ")),
    ),
    home && away ? [line(home, homeLead), line(away, -homeLead)] : h("p", `Game ${game.game_id}`),
    forecast && odds(forecast),
  );
}

function eloEffect({ elo_before: before, elo_after: after }, status) {
  if (before == null) return h("small");
  if (after == null) return h("small", { title: "Elo" }, elo(before));
  const title = status === "final" ? "Elo after the game" : "Elo if it ended now";
  return h("small", { title }, elo(after), " ", change(after - before, 0));
}

/** The pre-game chances as one bar. */
export function odds({ home_win, draw, away_win }) {
  const shares = [
    ["home", "Home", home_win],
    ["draw", "Draw", draw],
    ["away", "Away", away_win],
  ].filter(([side, , share]) => side !== "draw" || share >= 0.005);
  return h(
    "div.odds",
    { title: "Pre-game forecast" },
    h(
      "div.bar",
      shares.map(([side, , share]) => h(`i.${side}`, { vars: { "--share": share * 100 } })),
    ),
    h(
      "div.key",
      shares.map(([, label, share]) => h("span", `${label} `, h("b", percent(share)))),
    ),
  );
}
