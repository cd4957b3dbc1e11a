// Sends events, so that a retry makes no second game and no edit overwrites another unawares.

import { Problem, get, post } from "../api.js";

/** Somebody else's edit stands in place of this one. `game` is the game as it now is. */
export class Conflict extends Error {
  constructor(game) {
    super("Somebody else has changed this game.");
    this.game = game;
  }
}

/** Send one event, and wait until it is applied. Throws a Problem if it is rejected. */
export async function sendEvent(event, parameters = {}) {
  const options = { type: "application/json", body: JSON.stringify(event) };
  return post("events", { wait: true, ...parameters }, options).catch((error) => {
    const [rejected] = error.body.rejected ?? [];
    throw rejected ? new Problem(error.status, `The gateway says: ${rejected.reason}`) : error;
  });
}

/** As `sendEvent`, for the open league, whose views are then read afresh. */
export const send = (league, event, parameters) =>
  sendEvent({ ...event, league: league.id }, parameters).finally(() => league.reload());

/** A game with its rating changes and, unless it has a hidden player, the `event` that made it. */
export const readGame = (league, id) => get(league.path("game"), { id, event: true });

/**
 * A game that is yet to be saved. All attempts have one id and one time, so however many of them
 * arrive, they make one game. `save(fields)` returns the game, with its `event`.
 */
export function newGame(league) {
  const [random] = crypto.getRandomValues(new BigUint64Array(1));
  const id = `${Date.now().toString(36)}-${random.toString(36)}`;
  let [revision, lastSent, firstTried] = [-1, null, null];
  return {
    get time() {
      return firstTried ?? new Date();
    },
    async save(fields, time) {
      firstTried = time;
      // An attempt that was given up may yet arrive, and must lose to what was typed after it.
      if (JSON.stringify(fields) !== lastSent) revision += 1;
      lastSent = JSON.stringify(fields);
      const event = { ...fields, game_id: id, revision };
      const { games } = await send(league, event, { games: true });
      return { ...games[0], event };
    },
  };
}

/**
 * Replace the event `base` with `fields`, and return the game. Throws a Conflict if the game is no
 * longer as `base` has it, or if another edit wins.
 */
export async function revise(league, base, fields) {
  const event = { ...fields, game_id: base.game_id, revision: (base.revision ?? 0) + 1 };
  // At equal revisions the later event wins, so the gateway would let this overwrite another's.
  let game = await readGame(league, base.game_id);
  if (areAlike(game.event, base)) {
    await send(league, event);
    game = await readGame(league, base.game_id);
  }
  if (!areAlike(game.event, event)) throw new Conflict(game);
  return game;
}

/** Whether two events say the same, however each is spelled. One may be missing. */
export const areAlike = (a, b) => Boolean(a && b) && essence(a) === essence(b);

function essence(event) {
  const side = (team, ...figures) =>
    JSON.stringify([
      [team ?? []]
        .flat()
        .map((id) => `${id}`.normalize())
        .sort(),
      ...figures,
    ]);
  const sides = event.sides?.map(({ team, place, score }) => side(team, place, score)).sort() ?? [
    side(event.home, event.home_score),
    side(event.away, event.away_score),
    event.neutral ?? false,
  ];
  const {
    revision = 0,
    status = "final",
    played_at,
    result,
    season,
    stage,
    game_weight = 1,
  } = event;
  return JSON.stringify([
    revision,
    status,
    Date.parse(played_at),
    result,
    season,
    stage,
    game_weight,
    sides,
  ]);
}
