// Shows the view that the address names, and keeps it fresh.
//
// A view is `{ title, element, load(parameters) }`. `load` reads all that the view shows, and
// returns a function that draws it. So a read that fails leaves the view whole, as it was.
// A view may also have `pollMs`, and `facts` to stand in the banner in place of the league's own.

import { Problem } from "./api.js";
import { readCatalog } from "./catalog.js";
import { h } from "./dom.js";
import { League } from "./league/league.js";
import { report } from "./notice.js";
import { paced } from "./pace.js";
import { leagueBanner } from "./parts/banner.js";
import { BadAddress, checkParameters, route } from "./routes.js";
import { showPageHead, takeStep } from "./scrolling.js";
import { checkRights, doubtRights } from "./session.js";
import { takeLinkToken } from "./tokens.js";
import { viewFor } from "./views/index.js";

const RETRY_MS = 2000;

const [bannerSlot, viewSlot] = ["banner", "view"].map((id) => document.getElementById(id));
let [league, banner, shown] = [null, null, null];
/** What to do once the address has been drawn. */
let onArrival = null;

function navigate() {
  if (takeLinkToken()) league?.connect();
  const address = route();
  const { id = "", offset, cursor } = address.parameters;
  const [place, page, left] = [`${address.path} ${id}`, offset ?? cursor, takeStep()];
  const turnsPage = shown?.place === place && shown.page !== page;
  if (shown?.place !== place) open(address, place);
  shown.page = page;
  onArrival = left == null ? turnsPage && showPageHead : () => scrollTo(0, left);
  viewSlot.ariaBusy = "true";
  shown.pace.now();
}

function open(address, place) {
  if (address.leagueId !== league?.id) enter(address.leagueId);
  const view = viewFor(address, league);
  bannerSlot.replaceChildren(banner?.element ?? h("div.wrap", h("h1", view.title)));
  viewSlot.replaceChildren(view.element);
  viewSlot.hidden = report(null);
  document.title = [view.title, league?.id, "Rankwire"].filter(Boolean).join(" · ");
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${address.path}` ? "page" : null;
  }
  if (shown) {
    shown.pace.stop();
    document.querySelector("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = { place, pace: paced((signal) => refresh(view, signal)) };
  banner?.draw();
}

function enter(id) {
  league?.close();
  league = id && new League(id, (isUrgent) => shown.pace[isUrgent ? "now" : "soon"]());
  banner = league && leagueBanner(league);
}

/** Read and draw `view`. Return how many milliseconds may pass before the next time. */
async function refresh(view, signal) {
  const [{ parameters }, address] = [route(), location.hash];
  const isOutdated = () => signal.aborted || address !== location.hash;
  let error = null;
  try {
    await checkRights(league?.id, signal);
    await Promise.all([readCatalog(signal), league?.refresh(signal)]);
    checkParameters(parameters);
    const draw = await view.load(parameters);
    if (isOutdated()) return null;
    viewSlot.hidden = report(null);
    viewSlot.ariaBusy = null;
    const arrive = onArrival;
    onArrival = null;
    draw();
    if (arrive) arrive();
  } catch (caught) {
    if (isOutdated()) return null;
    error = caught;
    if (error.status === 401) doubtRights();
    if (!(error instanceof Problem || error instanceof BadAddress)) reportError(error);
    viewSlot.hidden = report(error, league);
  }
  banner?.draw(view.facts);
  return error ? RETRY_MS : view.pollMs;
}

addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => league?.connect());
navigate();
