// A league's games: a few of each status, or all of one.

import { fill, h } from "../dom.js";
import { STATUSES } from "../league/games.js";
import { latestGames } from "../league/latest-games.js";
import { untilAnyChange } from "../league/league.js";
import { choices, empty, loading, pager } from "../parts/common.js";
import { gameCards } from "../parts/game-card.js";
import { BadAddress } from "../routes.js";

const PAGE = 48;
const PREVIEWS = { in_progress: 12, scheduled: 12, final: 12 };
const FILTERS = [
  ["", "All"],
  ...Object.entries(STATUSES).map(([value, { heading }]) => [value, heading]),
];

export function gamesView(league) {
  const filter = h("div.toolbar.filter");
  const slot = h("div.stack", loading());

  async function readAll(status, offset) {
    if (!Object.hasOwn(STATUSES, status)) throw new BadAddress("status", status);
    return {
      status,
      ...(await league.read("games", { status, offset, limit: PAGE }, untilAnyChange)),
    };
  }

  function section({ status, games, hasMore, total }, offset) {
    const all = hasMore && h("a", { href: league.url("games", { status }) }, "See all");
    return h(
      "section",
      { "data-key": status },
      h("div.heading", h("h2", STATUSES[status].heading), all),
      h("div.games", gameCards(league, games)),
      total && pager(offset, PAGE, total),
    );
  }

  async function load({ status, offset }) {
    const lists = status ? [await readAll(status, offset)] : await latestGames(league, PREVIEWS);
    return () => {
      const sections = lists
        .filter((list) => list.total || list.games.length)
        .map((list) => section(list, offset));
      fill(filter, choices("status", status, FILTERS));
      fill(slot, sections.length ? sections : h("div.card", empty("No such games")));
    };
  }

  return { title: "Games", element: h("div.stack.paged", filter, slot), load };
}
