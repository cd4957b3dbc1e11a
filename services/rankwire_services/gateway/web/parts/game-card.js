// A game as a score card, and a forecast as a bar.

import { outcomes } from "../chances.js";
import { h } from "../dom.js";
import { count, ordinal, score } from "../format.js";
import {
  STATUSES,
  homeLead,
  isOpen,
  namesOf,
  playersOf,
  scoreLead,
  sidesOf,
} from "../league/games.js";
import { GAME_METHOD, methodOf } from "../league/methods.js";
import { change, lineup } from "./common.js";

// A race may have thousands of sides. Its own view shows them all.
const CARD_SIDES = 4;
const OUTCOME_LABELS = { home: "Home", draw: "Draw", away: "Away" };

export const gameCards = (league, games) => games.map((game) => gameCard(league, game));

export function gameCard(league, game, mostSides = CARD_SIDES) {
  const [sides, href] = [sidesOf(game), league.url("game", { id: game.game_id })];
  const lead = sides.length === 2 ? homeLead(game, league.settings) : null;
  const line = (side, at) =>
    h(
      "div.side",
      { class: (at ? -lead : lead) < 0 && "lost" },
      side.place != null && game.status !== "scheduled" && h("span.place", ordinal(side.place)),
      lineup(league, playersOf(side)),
      effect(league, side, game.status),
      h("b.score", side.score == null ? (at ? -lead : lead) > 0 && "W" : score(side.score)),
    );
  const unshown = sides.length - mostSides;
  return h(
    `article.game.${game.status}`,
    { "data-key": game.game_id },
    h(
      "header",
      h("a.status", { href }, STATUSES[game.status].label),
      h("bdi", notes(league, game)),
    ),
    sides.length ? sides.slice(0, mostSides).map(line) : h("p", `Game ${game.game_id}`),
    unshown > 0 && h("a.remark", { href }, `and ${count(unshown)} more`),
    lead !== null && verdict(league, game, lead),
    chances(game),
  );
}

/** Say how a game ended where its scores do not. */
function verdict(league, game, lead) {
  const isForfeit = game.status === "forfeit";
  // Without scores, the card has a W for the winner.
  const shownLead = scoreLead(game, league.settings) ?? (lead || null);
  if (!isForfeit && lead === shownLead) return null;
  if (!lead) return h("p.remark", "Drawn");
  const names = h("bdi", namesOf(playersOf(lead > 0 ? game.home : game.away)));
  return h("p.remark", names, isForfeit ? " won by forfeit" : " won");
}

const showsRatings = (league) => league.settings.methods.includes(GAME_METHOD);

function notes(league, game) {
  const { status, played_at: time } = game;
  const { title } = methodOf(GAME_METHOD);
  const isRated = showsRatings(league) && sidesOf(game).some((side) => side.elo_before != null);
  const isAtStake = isRated && status === "in_progress";
  return [
    game.stage,
    game.neutral && !game.sides && "neutral",
    // Unlabelled, the card's ratings would be taken for those of the league's first method.
    isRated && !isAtStake && league.settings.methods[0] !== GAME_METHOD && title,
    isAtStake
      ? `${title} if it ended now`
      : time && league.calendar[isOpen(game) ? "moment" : "when"](time),
  ]
    .filter(Boolean)
    .join(" · ");
}

function effect(league, { elo_before: before, elo_after: after }, status) {
  const { title, format, digits } = methodOf(GAME_METHOD);
  if (before == null || !showsRatings(league)) return h("small");
  if (after == null) return h("small", { title }, format(before));
  const moment = status === "final" ? "after the game" : "if it ended now";
  return h(
    "small",
    { title: `${title} ${moment}` },
    format(after),
    " ",
    change(after - before, digits(after)),
  );
}

/** Without a clock, nothing says what a score is worth, so a live game keeps its first forecast. */
function chances({ status, live, forecast, fraction_played: played }) {
  if (live)
    return odds(live, `Chances now, with ${Math.min(Math.round(played * 100), 99)}% played`);
  return forecast && odds(forecast, status === "in_progress" && "Chances before the game");
}

export function odds(forecast, caption) {
  const shown = Object.entries(outcomes(forecast));
  return h(
    "div.odds",
    caption && h("p.caption", caption),
    h(
      "div.bar",
      shown.map(([name, { share }]) => h(`i.${name}`, { vars: { "--share": share * 100 } })),
    ),
    h(
      "div.key",
      shown.map(([name, { text }]) => h("span", `${OUTCOME_LABELS[name]} `, h("b", text))),
    ),
  );
}
