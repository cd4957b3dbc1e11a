// What one game did to each of its players' ratings.

import { h } from "../dom.js";
import { playersOf, sidesOf } from "../league/games.js";
import { methodsOf } from "../league/methods.js";
import { change, table, teamLink } from "./common.js";

/** Null for a game that moved no rating. */
export function ratingChanges(league, game) {
  const moves =
    game.status === "final" ? (game.ratings ?? []).filter(({ after }) => after !== null) : [];
  const methods = methodsOf(league).filter(({ name }) =>
    moves.some(({ method }) => method === name),
  );
  if (!methods.length) return null;
  const byPlayer = Map.groupBy(moves, ({ team }) => team);
  const row = (player) => {
    const cell = ({ name, format, digits }) => {
      const { before, after } = byPlayer.get(player.team).find(({ method }) => method === name);
      return [format(after), " ", change(after - before, digits(after))];
    };
    return { key: player.team, cells: [teamLink(league, player), ...methods.map(cell)] };
  };
  const players = sidesOf(game)
    .flatMap(playersOf)
    .filter(({ team }) => byPlayer.has(team));
  const columns = [["Player", "name"], ...methods.map(({ title }) => [title, "number"])];
  return h("div.card.changes", table("Rating changes", columns, players.map(row)));
}
