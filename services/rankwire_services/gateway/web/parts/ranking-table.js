// One page of a ranking as a table, with whatever columns its method has.

import { h } from "../dom.js";
import { count, record } from "../format.js";
import { furtherColumns, methodOf } from "../league/methods.js";
import { FIRST_PAGE, urlWith } from "../routes.js";
import { isUndated } from "../times.js";
import { change, climb, teamLink } from "./common.js";
import { table } from "./table.js";

const SECTIONS = {
  provisional: "Provisional: too few games for a rank",
  inactive: "Inactive: no recent games",
};
// With more further columns than this, the table needs the whole width of the page.
const FEW_COLUMNS = 2;

export function rankingTable(league, page, { around, search }) {
  const { rankings } = page;
  const method = methodOf(page.method);
  const further = furtherColumns(rankings[0]);
  const onPhone = further.find((column) => column.sure);
  const hasWeeks = !isUndated(league.detail.last_played_at);
  const other = page.other_method && methodOf(page.other_method);
  const columns = [
    ["Rank", "rank", (entry) => [rank(entry, search), climb(entry.movement?.rank)]],
    ["Team", "name", (entry) => teamLink(league, entry)],
    [method.title, "number rating", (entry) => method.format(entry.rating)],
    ...further.map((column) => [
      column.title,
      column === onPhone ? "number further" : "number further widest",
      (entry) => column.text(entry, method),
    ]),
    hasWeeks && ["7 days", "number wide", (entry) => movement(entry, method)],
    other && [
      other.title,
      `number other${onPhone ? " wide" : ""}`,
      (entry) => beside(entry, other),
    ],
    ["Games", "number wider", (entry) => count(entry.games)],
    ["W–D–L", "number wide", record],
  ];
  const element = table(`${method.title} ranking`, columns, rankings, {
    key: ({ team }) => team,
    section,
    isCurrent: ({ team }) => team === around,
  });
  const widest = Math.max(...rankings.map((entry) => count(entry.other?.rank).length));
  element.style.setProperty("--other-rank", `${widest + 1}ch`);
  element.classList.toggle("broad", further.length > FEW_COLUMNS);
  return element;
}

function rank(entry, isSearch) {
  const figure = h("b", count(entry.rank));
  if (!isSearch) return figure;
  const href = urlWith({ around: entry.team, search: null, ...FIRST_PAGE });
  return h("a", { href, title: "Show in the table" }, figure);
}

function movement({ movement: moved, rating }, method) {
  if (!moved) return h("span.level", "new");
  return moved.rating !== 0 && change(moved.rating, method.digits(rating));
}

const beside = ({ other }, method) => [
  method.format(other?.rating),
  h("small", other?.rank ? `#${count(other.rank)}` : ""),
];

function section({ status, component }) {
  const apart =
    component > 1 && `Group ${count(component)}: no chain of games links it to the others`;
  return SECTIONS[status] ?? (apart || "");
}

/** Redraw the table so that rows slide to their new places, and those that changed light up. */
export function animate(board, redraw) {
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
