// A field for a player, which asks before a slip of the finger makes a new one.

import { fill, h } from "../dom.js";
import { namesOf } from "../league/games.js";
import { findLineup, findNames, onlyMatch } from "../league/names.js";
import { nameInput } from "../parts/name-input.js";
import { Objection, button } from "./form.js";

const MOST_OFFERED = 4;
// About this many letters fit an input that has half a phone's width.
const SHORT_NAME = 12;

/** Returns `{ element, input, set(players), ids() }`. In doubt, `ids` throws an Objection. */
export function playerField(league, label, attributes) {
  const { element, input } = nameInput(league, label, attributes);
  const wholeName = element.appendChild(h("small.whole-name", { "aria-hidden": "true" }));
  const spellOut = () => fill(wholeName, input.value.length > SHORT_NAME && h("bdi", input.value));
  input.addEventListener("input", spellOut);
  /** What the user has answered to each question about a name. */
  const answers = new Map();
  let given = { text: "", ids: [] };

  function set(players) {
    given = { text: namesOf(players), ids: players.map(({ team }) => team) };
    input.value = given.text;
    spellOut();
  }

  /** The user's answer about `text`, once there is one. `options` are pairs of a value and a label. */
  function ask(text, question, options) {
    const key = text + question;
    if (answers.has(key)) return answers.get(key);
    const offer = ([value, label]) =>
      button(label, () => {
        answers.set(key, value);
        input.form.requestSubmit();
      });
    throw new Objection(
      h("p", "Not saved yet. “", h("bdi", text), "” ", question),
      h("div.toolbar", options.map(offer)),
    );
  }

  function idOf(found) {
    const { text, exact, partial, similar } = found;
    const known = onlyMatch(found);
    if (known) return known.team;
    if (exact.length) {
      const options = exact.map(({ team, name }) => [team, h("bdi", `${name} (${team})`)]);
      return ask(text, "is the name of several. Which one?", options);
    }
    const near = new Map([...similar, ...partial].map(({ team, name }) => [team, h("bdi", name)]));
    if (!near.size) return text;
    const options = [...near].slice(0, MOST_OFFERED);
    return ask(text, "is new here. Did you mean:", [
      ...options,
      [text, ["No, add ", h("bdi", text)]],
    ]);
  }

  async function ids() {
    if (input.value === given.text) return given.ids;
    const text = input.value.trim();
    if (!text) return [];
    const players = await findLineup(league, text);
    const mayBeOneTeam = players.length > 1 && !players.some(({ exact }) => exact.length);
    const options = [
      [false, `${players.length} players`],
      [true, "One team"],
    ];
    const isOneTeam = mayBeOneTeam && ask(text, "is new here. Is it:", options);
    return (isOneTeam ? [await findNames(league, text)] : players).map(idOf);
  }

  return { element, input, set, ids };
}
