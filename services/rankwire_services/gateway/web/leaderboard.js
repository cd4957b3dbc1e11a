// A league's table, with Elo and Massey side by side, among its live games and latest results.

import { get, leaguePath } from "./api.js";
import { fill, h } from "./dom.js";
import { METHODS, count, day, record } from "./format.js";
import { gameCard, getGames, openGames } from "./games.js";
import * as parts from "./parts.js";
import { leagueUrl, urlWith } from "./routes.js";

const PAGE = 50;
const SECTIONS = {
  provisional: "Provisional: too few games for a rank",
  inactive: "Inactive: no recent games",
};

export function leaderboardView(league) {
  const label = "Find a team";
  const searchInput = parts.parameterInput("search", {
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
  const dateInput = parts.parameterInput("date", { type: "date", max: "9999-12-30" });
  const methods = h("div");
  const past = h("div");
  const board = h("div.board", parts.loading());
  const strip = h("section.strip", { "aria-label": "Live and coming games" });
  const results = h("div.results");
  const side = parts.card("Latest results", results);
  const toolbar = h("header.toolbar", methods, searchInput, h("label", "As of", dateInput));
  let lastQuestion;

  async function showRanking({ method, search, date, offset, around }) {
    parts.showValue(searchInput, search);
    parts.showValue(dateInput, date);
    fill(
      methods,
      parts.choices("method", method, [
        ["", "Elo"],
        ["massey", "Massey"],
      ]),
    );
    const asked = {
      method,
      offset,
      around,
      search: search?.trim(),
      before: date && dayAfter(date),
    };
    const page = await get(leaguePath(league, "rankings"), { ...asked, limit: PAGE, other: true });
    const today = h("a", { href: urlWith({ date: null, offset: null }) }, "Back to the live table");
    fill(past, date && h("p.past", `The table at the end of ${day(date)} (UTC). `, today));
    const redraw = () =>
      fill(
        board,
        page.rankings.length ? rankingTable(page, around, Boolean(search)) : nothing(asked),
        parts.pager(page.offset ?? offset, PAGE, page.matches ?? page.total),
      );
    const question = JSON.stringify(asked);
    if (question === lastQuestion) return animate(board, redraw);
    lastQuestion = question;
    redraw();
    if (around) board.querySelector("tr[aria-current]")?.scrollIntoView({ block: "center" });
    else if (board.getBoundingClientRect().top < 0) toolbar.scrollIntoView();
  }

  async function showOpenGames({ date }) {
    fill(strip, date ? [] : (await openGames(league, 12)).map((game) => gameCard(league, game)));
  }

  async function showResults({ date }) {
    const games = date ? [] : (await getGames(league, { status: "final", limit: 7 })).games;
    side.hidden = !games.length;
    const all = h(
      "a.more",
      { href: leagueUrl(league, "games", { status: "final" }) },
      "All results",
    );
    fill(
      results,
      games.map((game) => gameCard(league, game)),
      all,
    );
  }

  return {
    title: "Leaderboard",
    element: h("div.stack", strip, h("div.columns", h("section.card", toolbar, past, board), side)),
    refresh: (parameters) =>
      Promise.all([showRanking, showOpenGames, showResults].map((show) => show(parameters))),
  };
}

/** What is not a date goes on as it is, for the gateway to name. */
function dayAfter(date) {
  const next = new Date(Date.parse(date) + 86_400_000);
  return next.toJSON()?.slice(0, 10) ?? date;
}

function nothing({ search, before, offset }) {
  if (offset) return parts.empty("The table ends before this page");
  if (search) return parts.empty("No team matches");
  return parts.empty(before ? "No final games by then" : "No final games yet");
}

function rankingTable({ league, method, rankings }, around, isSearch) {
  const [main, other] =
    method === "elo" ? [METHODS.elo, METHODS.massey] : [METHODS.massey, METHODS.elo];
  const columns = {
    Rank: "rank",
    Team: "name",
    [main.name]: "number rating",
    "7 days": "number wide",
    [other.name]: "number other",
    Games: "number wider",
    "W–D–L": "number wide",
  };
  const rows = rankings.flatMap((entry, place) => {
    const title = section(entry);
    const starts = title !== (place ? section(rankings[place - 1]) : "");
    const { movement, team } = entry;
    const link = parts.teamLink(league, entry);
    const rank = h("b", count(entry.rank));
    const inPlace = urlWith({ around: team, search: null, offset: null });
    const cells = [
      [
        isSearch ? h("a", { href: inPlace, title: "Show in the table" }, rank) : rank,
        parts.climb(movement?.rank),
      ],
      link,
      main.rating(entry.rating),
      movement
        ? movement.rating !== 0 && parts.change(movement.rating, main.digits)
        : h("span.level", "new"),
      [
        other.rating(entry.other?.rating),
        h("small", entry.other?.rank ? `#${count(entry.other.rank)}` : ""),
      ],
      count(entry.games),
      record(entry),
    ];
    const row = { key: team, cells, current: team === around };
    return starts ? [h("tr.section", h("td", { colspan: 7 }, title || "Ranked")), row] : [row];
  });
  const table = parts.table(`${main.name} ranking`, columns, rows);
  const widest = Math.max(...rankings.map((entry) => count(entry.other?.rank).length));
  table.style.setProperty("--other-rank", `${widest + 1}ch`);
  return table;
}

function section({ status, component }) {
  const apart =
    component > 1 && `Group ${count(component)}: no chain of games links it to the others`;
  return SECTIONS[status] ?? (apart || "");
}

/** Redraw the table so that rows slide to their new places, and those that changed light up. */
function animate(board, redraw) {
  const read = (row) => [row.offsetTop, row.querySelector(".rating").textContent];
  const rows = [...board.querySelectorAll("tr[data-key]")];
  const earlier = rows.map(read);
  redraw();
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  const glow = getComputedStyle(board).getPropertyValue("--glow");
  rows.map(read).forEach(([top, rating], index) => {
    const [row, [oldTop, oldRating]] = [rows[index], earlier[index]];
    if (top !== oldTop) {
      row.animate({ translate: [`0 ${oldTop - top}px`, "0 0"] }, { duration: 450, easing: "ease" });
    }
    if (rating !== oldRating) row.animate({ backgroundColor: [glow, "transparent"] }, 2000);
  });
}
