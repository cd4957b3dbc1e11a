// The form for one game, new or corrected.

import { h } from "../dom.js";
import { playersOf, sidesOf } from "../league/games.js";
import { finishingOrder } from "./finishing-order.js";
import { Objection, button, form } from "./form.js";
import { gameDetails } from "./game-details.js";
import { twoSides } from "./two-sides.js";

const KINDS = { singles: "Singles", doubles: "Doubles", order: "Finishing order" };
// The form gives these afresh. Any other field of a corrected game stays as it was.
const CONTEST_FIELDS = ["home", "away", "home_score", "away_score", "result", "sides"];

export function kindOf(game) {
  if (game?.sides) return "order";
  return game?.home?.players || game?.away?.players ? "doubles" : "singles";
}

/**
 * `game` is the one to correct. For a new one it has only an `event` with the starting values.
 * `regulars` are players to offer at a tap. A game with no date gets the time `now()`, or else the
 * time when the form was opened, so that a retry sends the same.
 * `save(fields, time)` is the form's action; the other options go to `form`.
 */
export function resultForm(
  league,
  { game, kind = kindOf(game), regulars = [], now, save, ...options },
) {
  const [{ event }, opened] = [game, new Date()];
  const names = new Map(
    sidesOf(game)
      .flatMap(playersOf)
      .map(({ team, name }) => [team, name]),
  );
  const playersIn = (ids) =>
    [ids ?? []].flat().map((id) => ({ team: `${id}`, name: names.get(`${id}`) ?? `${id}` }));
  const [pair, order] = [twoSides, finishingOrder].map((part) => part(league, event, playersIn));
  const details = gameDetails(league, event);
  const contest = () => (kind === "order" ? order : pair);

  function choose(chosen) {
    kind = chosen;
    pair.showPartners(kind === "doubles");
    // What is disabled is not checked, so a hidden field cannot hold the form up.
    for (const part of [pair, order])
      part.element.hidden = part.element.disabled = part !== contest();
  }

  /** Put a player in the first empty field. */
  function seat(player) {
    const fields = contest().players();
    const free = fields.find(({ input }) => !input.value.trim());
    if (!free || fields.some(({ input }) => input.value === player.name)) return;
    free.set([player]);
    free.input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function action() {
    const time = now?.() ?? opened;
    const rest = details.read(time);
    const sides = await contest().read(rest.status);
    const ids = (sides.sides?.map(({ team }) => team) ?? [sides.home, sides.away]).flat();
    const twice = ids.find((id, at) => ids.indexOf(id) !== at);
    if (twice) throw new Objection(h("bdi", names.get(twice) ?? twice), " is in this game twice.");
    const kept = Object.entries(event).filter(([name]) => !CONTEST_FIELDS.includes(name));
    return save({ ...Object.fromEntries(kept), ...rest, ...sides }, time);
  }

  const radio = ([value, label]) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "kind",
        checked: value === kind,
        onchange: () => choose(value),
      }),
      label,
    );
  choose(kind);
  return form(
    { ...options, action },
    h(
      "div.choices",
      { role: "radiogroup", "aria-label": "Kind of game" },
      Object.entries(KINDS).map(radio),
    ),
    regulars.length > 0 &&
      h(
        "div.regulars",
        { role: "group", "aria-label": "Recent players" },
        regulars.map((player) => button(h("bdi", player.name), () => seat(player))),
      ),
    pair.element,
    order.element,
    details.element,
  );
}
