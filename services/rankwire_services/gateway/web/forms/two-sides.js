// The part of the result form for singles and doubles: who played, and the score or the sets.

import { fill, h } from "../dom.js";
import { Objection, button, field, numberInput, select } from "./form.js";
import { playerField } from "./player-field.js";

const RESULTS = [
  ["", "By the score"],
  ["home", "Home won"],
  ["away", "Away won"],
  ["draw", "Draw"],
];

/**
 * Returns `{ element, players(), read(status), showPartners(shown) }`, filled in from `event`.
 * `playersIn` turns an event's id or ids into players.
 */
export function twoSides(league, event, playersIn) {
  const sides = ["Home", "Away"].map((label) => {
    const [first, partner] = [label, `${label} partner`].map((each) =>
      playerField(league, each, { required: true }),
    );
    const given = playersIn(event[label.toLowerCase()]);
    first.set(given.slice(0, 1));
    partner.set(given.slice(1));
    // A stored game may have been two against one.
    partner.input.required = !given.length;
    return { first, partner, partnerRow: field(`${label} partner`, partner.element), label };
  });
  const sets = [];
  const [rows, tally] = [h("div.sets"), h("small", { role: "status" })];
  const result = select(RESULTS, event.result ?? "");

  function addSet(scores = []) {
    const inputs = sides.map((_, at) => numberInput({ value: scores[at], oninput: showTally }));
    sets.push({ inputs, title: h("span") });
    rows.append(h("div.set", inputs[0], sets.at(-1).title, inputs[1]));
    sets.forEach(({ inputs, title }, number) => {
      title.textContent = sets.length > 1 ? `Set ${number + 1}` : "Score";
      inputs.forEach(
        (input, at) => (input.ariaLabel = `${sides[at].label} ${title.textContent.toLowerCase()}`),
      );
    });
    showTally();
    return inputs[0];
  }

  /** The sets that are filled in, as pairs of numbers with NaN for a blank. */
  const played = () =>
    sets
      .map(({ inputs }) => inputs.map((input) => input.valueAsNumber))
      .filter((set) => !set.every(Number.isNaN));
  const setsWon = (all) => [0, 1].map((at) => all.filter((set) => set[at] > set[1 - at]).length);

  function showTally() {
    fill(tally, sets.length > 1 && `It is saved as ${setsWon(played()).join("–")} in sets.`);
  }

  function scores(status) {
    const all = played();
    if (all.flat().some(Number.isNaN)) throw new Objection("Give a score for both sides.");
    const needsOutcome = status === "final" || status === "forfeit";
    if (!all.length && !result.value && needsOutcome)
      throw new Objection("Give the score, or say who won.");
    if (sets.length === 1 || !all.length) return all[0] ?? [];
    if (all.some(([home, away]) => home === away)) throw new Objection("A set cannot end level.");
    return setsWon(all);
  }

  const fieldsOf = ({ first, partner }) => (partner.input.disabled ? [first] : [first, partner]);

  async function read(status) {
    const [home_score, away_score] = scores(status);
    const ids = async (side) =>
      (await Promise.all(fieldsOf(side).map((each) => each.ids()))).flat();
    const [home, away] = [await ids(sides[0]), await ids(sides[1])];
    return { home, away, home_score, away_score, result: result.value || undefined };
  }

  function showPartners(shown) {
    for (const { partner, partnerRow } of sides)
      partnerRow.hidden = partner.input.disabled = !shown;
  }

  addSet([event.home_score, event.away_score]);
  // A winner that was stored with the old score would overrule the new one.
  if (event.result) rows.addEventListener("input", () => (result.value = ""), { once: true });
  // Sets won are a score in which more is better.
  const more = !league.settings.low_score_wins && button("Add a set", () => addSet().focus());
  const element = h(
    "fieldset.fields",
    h(
      "div.pair",
      sides.map(({ label, first, partnerRow }) =>
        h("div.fields", field(label, first.element), partnerRow),
      ),
    ),
    rows,
    h("div.toolbar", more, tally),
    field("Winner", result),
  );
  return { element, read, showPartners, players: () => sides.flatMap(fieldsOf) };
}
