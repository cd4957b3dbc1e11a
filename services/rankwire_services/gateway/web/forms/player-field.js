// A field for a player, which asks before a slip of the finger makes a new one.

import { h } from "../dom.js";
import { namesOf } from "../league/games.js";
import { findLineup, onlyMatch } from "../league/names.js";
import { nameInput } from "../parts/name-input.js";
import { Objection, button } from "./form.js";

const MOST_OFFERED = 4;

/** Returns `{ element, input, set(players), ids() }`. In doubt, `ids` throws an Objection. */
export function playerField(league, label, attributes) {
  const { element, input } = nameInput(league, label, attributes);
  /** The id that the user has chosen for each doubtful name. */
  const answers = new Map();
  let given = { text: "", ids: [] };

  function set(players) {
    given = { text: namesOf(players), ids: players.map(({ team }) => team) };
    input.value = given.text;
  }

  function idOf(found) {
    const { text, exact, partial, similar } = found;
    const near = exact.length ? exact : [...similar, ...partial];
    const id = answers.get(text) ?? onlyMatch(found)?.team ?? (near.length ? null : text);
    if (id !== null) return id;

    const offer = (label, team) =>
      button(label, () => {
        answers.set(text, team);
        input.form.requestSubmit();
      });
    const offers = [...new Map(near.map(({ team, name }) => [team, name]))]
      .slice(0, MOST_OFFERED)
      .map(([team, name]) => offer(h("bdi", exact.length ? `${name} (${team})` : name), team));
    const question = exact.length
      ? "” is the name of several. Which one?"
      : "” is new here. Did you mean:";
    throw new Objection(
      h("p", "Not saved yet. “", h("bdi", text), question),
      h("div.toolbar", offers, !exact.length && offer(["No, add ", h("bdi", text)], text)),
    );
  }

  async function ids() {
    if (input.value === given.text) return given.ids;
    return input.value.trim() ? (await findLineup(league, input.value)).map(idOf) : [];
  }

  return { element, input, set, ids };
}
