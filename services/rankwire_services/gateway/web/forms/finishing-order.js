// The part of the result form for a race or a free-for-all: a row for each finisher.

import { h } from "../dom.js";
import { Objection, button, numberInput } from "./form.js";
import { playerField } from "./player-field.js";

const FEWEST = 3;

/** Returns `{ element, players(), read() }`, as `twoSides` does. */
export function finishingOrder(league, event, playersIn) {
  const rows = [];
  const list = h("div.finishers", h("span", "Place"), h("span", "Player"), h("span", "Score"));

  function addRow(side = { place: rows.length + 1 }) {
    const label = `Finisher ${rows.length + 1}`;
    const row = {
      place: numberInput({ value: side.place, "aria-label": `${label}: place` }),
      player: playerField(league, label),
      score: numberInput({ value: side.score, "aria-label": `${label}: score` }),
    };
    row.player.set(playersIn(side.team));
    rows.push(row);
    list.append(row.place, row.player.element, row.score);
    return row;
  }

  async function read() {
    const figure = (input) => (input.value ? input.valueAsNumber : undefined);
    const filled = rows.filter(({ player, score }) => player.input.value.trim() || score.value);
    if (filled.length < FEWEST)
      throw new Objection(`Name at least ${FEWEST} finishers. For two, choose Singles.`);
    const sides = [];
    for (const { place, player, score } of filled) {
      sides.push({ team: await player.ids(), place: figure(place), score: figure(score) });
      if (!sides.at(-1).team.length) throw new Objection("A score has no player beside it.");
    }
    return { sides };
  }

  for (const side of event.sides?.toSorted((a, b) => a.place - b.place) ?? []) addRow(side);
  while (rows.length < FEWEST) addRow();
  // An empty row is always waiting below the last name.
  list.addEventListener("input", () => rows.at(-1).player.input.value && addRow());
  const element = h(
    "fieldset.fields",
    list,
    h(
      "div.toolbar",
      button("Add a finisher", () => addRow().player.input.focus()),
      h("small", "Equal places tie. Scores decide only if every place is left empty."),
    ),
  );
  return { element, read, players: () => rows.map(({ player }) => player) };
}
