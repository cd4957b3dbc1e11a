// One game, with all its sides.

import { Problem } from "../api.js";
import { fill, h } from "../dom.js";
import { untilAnyChange } from "../league/league.js";
import { loading } from "../parts/common.js";
import { gameCard } from "../parts/game-card.js";

export function gameView(league) {
  const element = h("div.stack.narrow", loading());

  async function load({ id }) {
    const { games } = await league.read("games", { limit: 1000 }, untilAnyChange);
    const game = games.find(({ game_id }) => game_id === id);
    if (!game) throw new Problem(404, "That is not among the latest 1,000 games.");
    return () => fill(element, gameCard(league, game, Infinity));
  }

  return { title: "Game", element, load };
}
