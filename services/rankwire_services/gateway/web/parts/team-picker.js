// One side of a head to head: a team, or a line-up written as "Ana & Ben".

import { h } from "../dom.js";
import { findNames } from "../league/names.js";
import { nameInput } from "./name-input.js";

/** Its `state` is what is typed, and the teams that were last shown for that same text. */
export function teamPicker(league, label, onchange) {
  const { element, input } = nameInput(league, label, { onchange, onfocus: () => input.select() });
  let shown = { text: "", teams: [] };

  /** Only the whole of a name will do: a part of one may be the whole of another. */
  async function idOf(text) {
    const { exact, partial } = await findNames(league, text);
    const alike = partial.filter(({ name }) => name.toLowerCase() === text.toLowerCase());
    return [exact, alike].find((found) => found.length === 1)?.[0].team;
  }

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
    /** The ids that the text stands for. An unknown name stays as it is, for the gateway to refuse. */
    async teams() {
      const typed = input.value;
      if (typed === shown.text || !typed.trim()) return shown.teams;
      const whole = await idOf(typed.trim());
      const names = typed
        .split(" & ")
        .map((name) => name.trim())
        .filter(Boolean);
      const teams = whole
        ? [whole]
        : await Promise.all(names.map(async (name) => (await idOf(name)) ?? name));
      if (input.value === typed) shown = { text: typed, teams };
      return teams;
    },
  };
}
