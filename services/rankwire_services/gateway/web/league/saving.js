// Sends events, so that a retry makes no second game and no edit overwrites another unawares.

import { Problem, get, post } from "../api.js";
import { pause } from "../pace.js";

// An edit follows its claim within a round trip. After this long, its sender has been cut off.
const CLAIM_MS = 5000;
export const LOCKED = "It has a hidden player, so only the organiser can change it.";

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
 *
 * Of two edits with one revision the later wins, and both senders may read back their own. So an
 * edit first claims the game, by sending it unchanged under the next revision. Only the first such
 * claim changes anything, as its receipt tells, and only its sender goes on to the edit.
 */
export async function revise(league, base, fields) {
  const { game_id, revision = 0 } = base;
  const claim = { ...base, revision: revision + 1 };
  const event = { ...fields, game_id, revision: revision + 2 };
  const stored = await readGame(league, game_id);
  if (!stored.event) throw new Problem(403, LOCKED);
  if (areAlike(stored.event, base)) {
    const { repeats, stale } = await sendEvent({ ...stored.event, revision: claim.revision });
    if (!repeats && !stale) await send(league, event);
  }
  const game = await readAfter(league, claim);
  if (areAlike(game.event, claim)) return revise(league, game.event, fields);
  // An edit that brings in a hidden player can be told only by its revision.
  const isSaved = game.event ? areAlike(game.event, event) : game.revision === event.revision;
  if (!isSaved) throw new Conflict(game);
  return { ...game, event };
}

/** The game once an edit has followed `claim`, or still as claimed if none comes in time. */
async function readAfter(league, claim) {
  for (const deadline = performance.now() + CLAIM_MS; ; await pause(CLAIM_MS / 20)) {
    const game = await readGame(league, claim.game_id);
    if (!areAlike(game.event, claim) || performance.now() > deadline) return game;
  }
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
