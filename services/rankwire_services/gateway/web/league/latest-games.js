// Short lists of games, one for each status, which follow the stream's `game` events.

import { OPEN, inOrderOfPlay, playersOf, sidesOf } from "./games.js";

/**
 * For each status in `limits`, up to that many games as `{ status, games, hasMore }`: the next
 * open ones, or the last settled ones. With `team`, which is an id and no alias, only its own.
 */
export async function latestGames(league, limits, team) {
  const lists = await Promise.all(
    Object.entries(limits).map(async ([status, limit]) => {
      const asked = { status, limit, team };
      const page = await league.read("games", asked, (held, change) => follow(held, change, asked));
      return { status, ...page };
    }),
  );
  // Lists that were read at different moments may both hold a game. The later one is right.
  const byVersion = lists.toSorted((a, b) => a.version - b.version);
  const owners = new Map(
    byVersion.flatMap((list) => list.games.map((game) => [game.game_id, list])),
  );
  return lists.map((list) => ({
    status: list.status,
    games: list.games.filter((game) => owners.get(game.game_id) === list),
    hasMore: hasMore(list),
  }));
}

const hasMore = (page) => page.hasMore ?? page.total > page.games.length;

/** The page after a change, or null if the change does not say enough. */
function follow(page, { version, games: changed, movesRatings }, { status, limit, team }) {
  const hasTeam = (game) =>
    sidesOf(game)
      .flatMap(playersOf)
      .some((each) => each.team === team);
  const arrivals = changed.filter((game) => game.status === status && (!team || hasTeam(game)));
  const ids = new Set(changed.map((game) => game.game_id));
  const kept = page.games.filter((game) => !ids.has(game.game_id));
  const isOpenList = OPEN.includes(status);
  const order = (a, b) => (isOpenList ? inOrderOfPlay(a, b) : inOrderOfPlay(b, a));
  const games = [...kept, ...arrivals].sort(order);

  // New ratings alter every forecast, and the ratings in each game after the one that changed.
  const isNewest = (game) =>
    arrivals.includes(game) && !page.games.some((old) => order(old, game) < 0);
  const altersOthers = isOpenList ? kept.length > 0 : !changed.every(isNewest);
  if (movesRatings && altersOthers) return null;

  // A game that was never read may belong anywhere after the last one that was.
  const [last, edge] = [games[limit - 1], page.games.at(-1)];
  const reachesUnread = !last || (order(last, edge ?? last) > 0 && last.game_id !== edge?.game_id);
  if (hasMore(page) && reachesUnread) return null;
  return { version, games: games.slice(0, limit), hasMore: hasMore(page) || games.length > limit };
}
