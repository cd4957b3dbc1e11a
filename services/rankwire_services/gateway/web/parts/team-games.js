// A team's rated games, as a table and as the points of a chart.

import { h } from "../dom.js";
import { count, ordinal, score } from "../format.js";
import { namesOf } from "../league/games.js";
import { GAME_METHOD, methodOf, methodsOf } from "../league/methods.js";
import { isUndated } from "../times.js";
import { change, lineup } from "./common.js";
import { table } from "./table.js";

const VENUES = { home: "Home", away: "Away", neutral: "Neutral" };

/** `{ before, after }` for a method that rates game by game. */
const ratingsIn = (game, { name }) =>
  name === GAME_METHOD
    ? { before: game.elo_before, after: game.elo_after }
    : game.ratings?.find((each) => each.method === name);

/** The league's first method that says what each of these games did. */
export const methodFor = (league, [game]) =>
  methodsOf(league).find((method) => game && ratingsIn(game, method)) ?? methodOf(GAME_METHOD);

export const outcome = (game) =>
  h(`span.outcome.${game.outcome}`, { title: game.outcome }, game.outcome[0].toUpperCase());

const opponents = (game) => game.opponents ?? [{ team: game.opponent, name: game.opponent_name }];
const field = (game) => `${count(game.sides - 1)} others`;

function result(game) {
  if (game.sides) return game.place == null ? "" : ordinal(game.place);
  return game.score == null ? "" : `${score(game.score)}–${score(game.opponent_score)}`;
}

/** `games` are the latest of `total`, the latest first. */
export function chartPoints(league, method, games, total) {
  if (!games.length) return [];
  const label = (game, back) =>
    isUndated(game.played_at)
      ? `Game ${count(total - back)}`
      : league.calendar.when(game.played_at);
  const after = (game, back) => ({
    x: -back,
    y: ratingsIn(game, method).after,
    label: label(game, back),
    note: `${game.outcome} ${result(game)} v ${game.sides ? field(game) : namesOf(opponents(game))}`,
  });
  const first = games.at(-1);
  const start = {
    x: -games.length,
    y: ratingsIn(first, method).before,
    label: `Before ${label(first, games.length - 1)}`,
  };
  return [start, ...games.map(after).reverse()];
}

export function gameTable(league, method, games) {
  const rivals = methodOf(GAME_METHOD);
  const date = ({ game_id: id, played_at }) =>
    h("a", { href: league.url("game", { id }) }, league.calendar.when(played_at));
  const company = (game) => [
    game.sides ? field(game) : lineup(league, opponents(game)),
    game.partners && h("small", "with ", h("bdi", namesOf(game.partners))),
  ];
  const effect = ({ before, after }) => change(after - before, Math.max(1, method.digits(after)));
  const columns = [
    ["Date", "date", date],
    ["Opponent", "name", company],
    ["Venue", "wider", (game) => VENUES[game.venue]],
    ["Result", "result", (game) => [outcome(game), result(game)]],
    [`Their ${rivals.title}`, "number wide", (game) => rivals.format(game.opponent_elo)],
    ["Effect", "number", (game) => effect(ratingsIn(game, method))],
    [method.title, "number rating wide", (game) => method.format(ratingsIn(game, method).after)],
  ];
  return table("Games", columns, games, { key: (game) => game.game_id });
}
