// Pieces that several views share.

import { h } from "../dom.js";
import { count, fixed, signed } from "../format.js";
import { nameOf } from "../league/games.js";
import { FIRST_PAGE, adjust, urlWith } from "../routes.js";

/** A badge with a team's initials, in a colour that follows from its id. */
export function crest({ team, name }) {
  const hash = [...team].reduce((sum, c) => Math.imul(sum ^ c.codePointAt(0), 16777619) >>> 0, 7);
  const words = (name.match(/\p{L}+|\p{N}+/gu) ?? ["?"]).map((word) => [...word]);
  const letters = words.length > 1 ? [words[0][0], words.at(-1)[0]] : words[0].slice(0, 2);
  return h("span.crest", {
    "aria-hidden": "true",
    "data-letters": letters.join("").toUpperCase(),
    vars: { "--hue": hash % 360 },
  });
}

/** A hidden player has no link. */
export function teamLink(league, player) {
  if (player.team === null) return h("span.team.unnamed", nameOf(player));
  const href = league.url("team", { id: player.team });
  return h("a.team", { href }, crest(player), h("bdi", player.name));
}

export const lineup = (league, players) =>
  h(
    "div.lineup",
    players.map((player) => teamLink(league, player)),
  );

/** A change in rating, in the colour of its sign. */
export function change(value, digits = 1) {
  const sign = Math.sign(Number(value?.toFixed(digits)));
  return h(`span.change.${sign > 0 ? "up" : sign < 0 ? "down" : "level"}`, signed(value, digits));
}

/** Places climbed or lost. */
export function climb(places) {
  if (!places) return null;
  const [way, arrow] = places > 0 ? ["up", "▲"] : ["down", "▼"];
  const label = `${way} ${fixed(Math.abs(places))}`;
  return h(
    `span.climb.${way}`,
    { role: "img", "aria-label": label },
    arrow,
    count(Math.abs(places)),
  );
}

export const card = (title, ...content) => h("section.card", h("header", h("h2", title)), content);
export const empty = (title, ...lines) =>
  h(
    "div.empty",
    h("h2", title),
    lines.map((line) => h("p", line)),
  );
export const loading = () => h("p.empty", "Loading…");
export const stat = (label, value, ...notes) =>
  h("div.stat", h("dt", label), h("dd", h("b", value), h("span", notes)));

/** Links that set one parameter. `options` are pairs of its value and a label. */
export function choices(name, chosen, options) {
  const link = ([value, label]) => {
    const href = urlWith({ [name]: value, ...FIRST_PAGE });
    return h("a", { href, "aria-current": value === (chosen ?? "") && "true" }, label);
  };
  return h("div.choices", options.map(link));
}

/** With `version`, every page but the first is read from that version of the list. */
export function pager(offset, limit, total, version) {
  offset = Number(offset ?? 0);
  if (total <= limit && !offset) return null;
  const step = (label, to, exists) => {
    const page = to ? { offset: to, version } : FIRST_PAGE;
    return h("a.button", { href: exists && urlWith({ ...page, around: null }) }, label);
  };
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const range = `${count(Math.min(offset + 1, total))}–${count(Math.min(offset + limit, total))}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span", `${range} of ${count(total)}`),
    step("First", 0, offset > 0),
    step("Previous", Math.max(0, Math.min(offset - limit, last)), offset > 0),
    step("Next", offset + limit, offset + limit < total),
    step("Last", last, offset + limit < total),
  );
}

/** An input that keeps one parameter of the address. */
export function parameterInput(name, attributes) {
  const oninput = ({ target }) => adjust({ [name]: target.value, ...FIRST_PAGE, around: null });
  return h("input", { ...attributes, autocomplete: "off", oninput });
}

export const searchInput = (label) =>
  parameterInput("search", {
    type: "search",
    maxlength: 256,
    placeholder: label,
    "aria-label": label,
  });

/** Show `value` in an input, unless the user is typing there. */
export function showValue(input, value) {
  if (document.activeElement !== input) input.value = value ?? "";
}
