// What one game did to each of its players' ratings.

import { h } from "../dom.js";
import { playersOf, sidesOf } from "../league/games.js";
import { methodsOf } from "../league/methods.js";
import { change, teamLink } from "./common.js";
import { table } from "./table.js";

/** Null for a game that moved no rating. */
export function ratingChanges(league, game) {
  const moves =
    game.status === "final" ? (game.ratings ?? []).filter(({ after }) => after !== null) : [];
  const methods = methodsOf(league).filter(({ name }) =>
    moves.some(({ method }) => method === name),
  );
  if (!methods.length) return null;
  const byPlayer = Map.groupBy(moves, ({ team }) => team);
  const column = ({ name, title, format, digits }) => {
    const cell = ({ team }) => {
      const { before, after } = byPlayer.get(team).find(({ method }) => method === name);
      // An expected win may be worth less than a point, which is still not nothing.
      const places = Math.max(digits(after), Math.abs(after - before) < 1 ? 1 : 0);
      return [format(after), " ", change(after - before, places)];
    };
    return [title, "number", cell];
  };
  const players = sidesOf(game)
    .flatMap(playersOf)
    .filter(({ team }) => byPlayer.has(team));
  const columns = [
    ["Player", "name", (player) => teamLink(league, player)],
    ...methods.map(column),
  ];
  return h("div.card.changes", table("Rating changes", columns, players));
}
