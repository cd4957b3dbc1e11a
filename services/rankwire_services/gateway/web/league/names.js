// Finds the teams that a typed name may stand for.

import { get } from "../api.js";

/** `{ exact, partial, similar }`, each a list of `{ team, name }`. */
export async function findNames(league, text) {
  const { rankings } = await get(league.path("rankings"), { search: text, limit: 10 });
  const exact = rankings.filter(({ team, name }) => team === text || name === text);
  return { exact, partial: rankings, similar: [] };
}
