// Finds the teams that a typed name may stand for.

import { get } from "../api.js";

/** `{ text, exact, partial, similar }`, where each list holds `{ team, name }`. */
export const findNames = async (league, text) => ({
  text,
  ...(await get(league.path("names"), { text })),
});

/** The one team that the text names beyond doubt, if there is one. */
export const onlyMatch = ({ text, exact }) =>
  exact.find(({ team }) => team === text) ?? (exact.length === 1 ? exact[0] : undefined);

/** As `findNames`, for each player of a line-up such as "Ana & Ben". One name may hold an & too. */
export async function findLineup(league, text) {
  const whole = await findNames(league, text.trim());
  const names = text
    .split(" & ")
    .map((name) => name.trim())
    .filter(Boolean);
  if (whole.exact.length || names.length < 2) return [whole];
  return Promise.all(names.map((name) => findNames(league, name)));
}
