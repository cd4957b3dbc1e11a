// Shows the view that the address names, and keeps it fresh.
//
// A view is `{ title, element, refresh(parameters), pollMs }`. `refresh` reads all that it shows.

import { Problem, hasToken, watch } from "./api.js";
import { fill, h } from "./dom.js";
import { forecastView } from "./forecast.js";
import { gamesView } from "./games.js";
import { leaderboardView } from "./leaderboard.js";
import { leagueBanner, leaguesView } from "./leagues.js";
import { empty, tokenForm } from "./parts.js";
import { route } from "./routes.js";
import { statusView } from "./status.js";
import { teamView } from "./team.js";

const SITE_VIEWS = new Map([
  ["", leaguesView],
  ["leagues", leaguesView],
  ["status", statusView],
]);
const LEAGUE_VIEWS = new Map([
  ["", leaderboardView],
  ["games", gamesView],
  ["forecast", forecastView],
  ["team", teamView],
]);
const REST_MS = 250;
const RETRY_MS = 2000;

const [bannerSlot, notice, viewSlot] = ["banner", "notice", "view"].map((id) =>
  document.getElementById(id),
);
let shown = null;
let banner = null;
let watching = new AbortController();

function navigate() {
  const { path, parameters } = route();
  const place = `${path} ${parameters.id ?? ""}`;
  if (shown?.place !== place) open(path, place);
  viewSlot.ariaBusy = "true";
  shown.pace.now();
}

function open(path, place) {
  const [, league, section = ""] = path.match(/^leagues\/([^/]+)(?:\/(.*))?$/) ?? [];
  const create = league ? LEAGUE_VIEWS.get(section) : SITE_VIEWS.get(path);
  const view = (create ?? missingView)(league);
  if (league !== banner?.league) {
    banner = league ? leagueBanner(league) : null;
    follow();
  }
  banner?.select(section);
  bannerSlot.replaceChildren(banner?.element ?? h("div.wrap", h("h1", view.title)));
  viewSlot.replaceChildren(view.element);
  report(null);
  document.title = [view.title, league, "Rankwire"].filter(Boolean).join(" · ");
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${path}` ? "page" : null;
  }
  if (shown) {
    shown.pace.stop();
    document.querySelector("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = { place, pace: paced(() => refresh(view)) };
}

/** Refresh `view`, and return how many milliseconds may pass before the next time. */
async function refresh(view) {
  const address = location.hash;
  const outcomes = await Promise.allSettled([banner?.refresh(), view.refresh(route().parameters)]);
  if (!view.element.isConnected) return null;
  if (address === location.hash) viewSlot.ariaBusy = null;
  const error = outcomes.find((outcome) => outcome.reason)?.reason;
  if (error && !(error instanceof Problem)) reportError(error);
  report(error);
  return error ? RETRY_MS : view.pollMs;
}

function report(error) {
  const status = error?.status;
  viewSlot.hidden = status === 401 || status === 404;
  if (status === 401) {
    if (notice.querySelector("form")) return;
    const reason = hasToken() ? "That token was not accepted." : "This gateway is private.";
    notice.replaceChildren(h("section.card.narrow", tokenForm(reason)));
  } else if (status === 404) {
    fill(notice, notFound(error.message));
  } else {
    const passing = status === 0 || status >= 500;
    fill(notice, error && h("p.notice", error.message, passing && " Trying again…"));
  }
}

const notFound = (detail) =>
  h("section.card", empty("Not found", detail, h("a", { href: "#/" }, "See the leagues")));
const missingView = () => ({
  title: "Rankwire",
  element: notFound("This address names no view."),
  refresh() {},
});

/**
 * Runs `task` one call at a time. `now()` is for the user's own actions. `soon()` is for a feed:
 * it rests at least as long as the last call took, so a busy league cannot swamp the gateway.
 */
function paced(task) {
  let [due, rested, running, stopped, timer] = [Infinity, 0, false, false, null];

  function plan(time) {
    due = Math.min(due, time);
    clearTimeout(timer);
    if (running || stopped || due === Infinity) return;
    timer = setTimeout(run, (due && Math.max(due, rested)) - performance.now());
  }

  async function run() {
    const started = performance.now();
    [due, running] = [Infinity, true];
    const wait = await task();
    const ended = performance.now();
    [rested, running] = [ended + Math.max(REST_MS, ended - started), false];
    plan(ended + (wait ?? Infinity));
  }

  return {
    now: () => plan(0),
    soon: () => plan(performance.now()),
    stop() {
      stopped = true;
      clearTimeout(timer);
    },
  };
}

/** Hidden tabs let go of the stream: a browser keeps only six connections to one host. */
function follow() {
  watching.abort();
  watching = new AbortController();
  if (!banner || document.hidden) return;
  watch(banner.league, {
    signal: watching.signal,
    onChange: () => shown.pace.soon(),
    onConnection: banner.showConnection,
  });
}

addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", follow);
navigate();
