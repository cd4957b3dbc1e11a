// One side of a head to head: a team, or a line-up written as "Ana & Ben".

import { h } from "../dom.js";
import { findLineup, onlyMatch } from "../league/names.js";
import { nameInput } from "./name-input.js";

/** Its `state` is what is typed, and the teams that were last shown for that same text. */
export function teamPicker(league, label, onchange) {
  const { element, input } = nameInput(league, label, {
    onchange,
    onkeydown: ({ key }) => key === "Enter" && onchange(),
    onfocus: () => input.select(),
  });
  let shown = { text: "", teams: [] };

  return {
    element: h("label.picker", label, element),
    get state() {
      return { typed: input.value, shown };
    },
    set state(state) {
      [input.value, shown] = [state.typed, state.shown];
    },
    /** Show the teams of the address, unless the user is typing others. */
    show(teams, text) {
      if (input.value === shown.text) input.value = text;
      shown = { text, teams };
    },
    /** The ids that the text stands for. */
    async teams() {
      const typed = input.value;
      if (typed === shown.text || !typed.trim()) return shown.teams;
      const teams = (await findLineup(league, typed)).map(idOf);
      if (input.value === typed) shown = { text: typed, teams };
      return teams;
    },
  };
}

/**
 * Only the whole of a name will do, as a part of one may be the whole of another. An unknown name
 * stays as it is, for the gateway to refuse.
 */
function idOf(found) {
  const alike = found.partial.filter(({ name }) => name.toLowerCase() === found.text.toLowerCase());
  return (onlyMatch(found) ?? onlyMatch({ exact: alike }))?.team ?? found.text;
}
