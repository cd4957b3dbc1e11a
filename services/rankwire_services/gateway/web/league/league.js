// The league that is open. Views read through it, and it asks the gateway only for what the
// league's stream has not already told it.
//
// A change is `{ version, games, movesRatings }`. Its `games` are null if anything may differ.

import { get } from "../api.js";
import { leaguePath, leagueUrl, query } from "../routes.js";
import { calendar } from "../times.js";
import { isOpen } from "./games.js";
import { subscribe } from "./stream.js";

/** How many teams a page of the leaderboard has, and so how many the stream sends. */
export const TABLE_ROWS = 50;
// The stream does not tell of everything, such as a new name that came along with a game.
// So all is read afresh this long after a change.
const RECHECK_MS = 15_000;

/** For `read`: an answer that any change may alter. */
export const untilAnyChange = () => null;
/** For `read`: an answer that the scores of open games do not alter. */
export const untilSettledChange = (answer, { games, movesRatings }) =>
  !movesRatings && games.every(isOpen) ? answer : null;

export class League {
  /** As `GET /leagues/L` gives it. Null until that is read, and when there is no such league. */
  detail = null;
  wasDeleted = false;
  /** Whether the stream is up. Null until it first is. */
  isLive = null;
  /** The method whose ranking the stream sends, if not the league's first. */
  method;
  /** The latest ranking that the stream sent. */
  ranking = null;
  onConnection = () => {};

  #onChange;
  #answers = new Map();
  #changes = [];
  #games = [];
  #version = -1;
  #recheck = null;
  #reading;
  #streaming = new AbortController();

  /** `onChange(isUrgent)` is called when the views may have something new to show. */
  constructor(id, onChange) {
    this.id = id;
    this.#onChange = onChange;
    this.connect();
  }

  get settings() {
    return this.detail.settings;
  }

  get calendar() {
    return calendar(this.detail.times_of_day);
  }

  path = (route) => leaguePath(this.id, route);
  url = (view, parameters) => leagueUrl(this.id, view, parameters);

  /** Start a round of reads, which `signal` aborts, by bringing `detail` up to date. */
  async refresh(signal) {
    this.#reading = signal;
    try {
      this.detail = await this.read("");
      this.wasDeleted = false;
    } catch (error) {
      if (error.status === 404) {
        this.wasDeleted ||= this.detail !== null;
        this.detail = null;
      }
      throw error;
    }
  }

  /**
   * A route's answer, from memory if it still holds. `follow(answer, change)` returns the answer
   * as it is after a change, or null if it must be read again.
   */
  async read(route, parameters = {}, follow = untilSettledChange) {
    const [key, answers, heard] = [route + query(parameters), this.#answers, this.#version];
    const held = answers.has(key) && this.#followed(answers.get(key), follow);
    if (held) return held;
    const answer = await get(this.path(route), parameters, { signal: this.#reading });
    // An answer that names no version is at least as new as what the stream had sent by then.
    answers.set(key, { answer, version: answer.version ?? heard });
    return answer;
  }

  /** Read everything afresh, as after a write of the page's own. */
  reload() {
    this.#forget();
    this.#onChange(true);
  }

  /** Have the stream send this method's ranking. */
  follow(method) {
    if (method === this.method) return;
    this.method = method;
    this.connect();
  }

  /** Open the stream anew, but not in a hidden tab: a browser has six connections to a host. */
  connect() {
    this.close();
    if (document.hidden) return;
    this.#streaming = new AbortController();
    const parameters = { method: this.method, limit: TABLE_ROWS, other: true };
    subscribe(this.path("stream"), parameters, {
      signal: this.#streaming.signal,
      onEvent: (name, data) => this.#hear(name, data),
      onLoss: () => {
        this.#setLive(this.isLive && false);
        this.#games = [];
        this.#forget();
        this.#onChange(false);
      },
    });
  }

  close() {
    this.#streaming.abort();
    clearTimeout(this.#recheck);
    [this.#recheck, this.ranking, this.#games, this.#version] = [null, null, [], -1];
  }

  #followed({ answer, version }, follow) {
    const since = this.#changes.filter((change) => change.version > version);
    return since.reduce((held, change) => held && change.games && follow(held, change), answer);
  }

  #forget() {
    // A new map, so that a read which is under way does not put an old answer back.
    [this.#answers, this.#changes, this.ranking] = [new Map(), [], null];
  }

  #setLive(isLive) {
    this.isLive = isLive;
    this.onConnection();
  }

  #hear(name, data) {
    if (name === "game") return this.#games.push(data);
    const { version, teams } = data;
    const isBack = this.isLive === false;
    if (name === "update") {
      const games = this.#games.splice(0);
      const isExplained = teams !== null && games.length > 0;
      this.#note({ version, games: isExplained ? games : null, movesRatings: teams?.length > 0 });
      this.#recheck ??= setTimeout(() => this.#doubtAll(), RECHECK_MS);
    } else if (name === "ranking") {
      if (this.detail && data.stale !== this.detail.stale) this.#answers = new Map();
      // A ranking stands in place of whatever the stream has skipped.
      if (version > this.#version) this.#note({ version, games: null });
      this.ranking = data;
      this.#setLive(true);
    }
    this.#onChange(isBack);
  }

  #note(change) {
    this.#changes = change.games ? [...this.#changes, change] : [change];
    this.#version = change.version;
  }

  #doubtAll() {
    this.#recheck = null;
    this.#answers = new Map();
    this.#note({ version: this.#version, games: null });
    this.#onChange(false);
  }
}
