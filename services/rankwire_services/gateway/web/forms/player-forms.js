// Renaming, merging and hiding a player, and taking each of those back.

import { get } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { findNames, onlyMatch } from "../league/names.js";
import { send } from "../league/saving.js";
import { nameInput } from "../parts/name-input.js";
import { Objection, field, form, outcomeLine } from "./form.js";
import { undoable } from "./game-edits.js";

const sendTeam = (league, team, fields) => send(league, { type: "team", team, ...fields });

/** An event's list of aliases replaces the last, so it is read afresh each time. */
async function changeAliases(league, team, change) {
  const { aliases = [] } = await get(league.path("team"), { id: team, limit: 1 });
  await sendTeam(league, team, { aliases: [...new Set(change(aliases))] });
}

const split = (league, team, alias) =>
  changeAliases(league, team, (aliases) => aliases.filter((each) => each !== alias));

/** Returns `{ element, show(team) }`. */
export function playerForms(league) {
  const line = outcomeLine();
  const footer = h("div.fields", line.element);
  const name = h("input", { required: true, maxlength: 256, autocomplete: "off" });
  const target = nameInput(league, "Merge into", { required: true });
  const merged = h("div.toolbar");
  let player = {};

  async function rename() {
    const [{ team, name: old }, wanted] = [player, name.value.trim()];
    if (!wanted) throw new Objection("Give a name.");
    if ((await findNames(league, wanted)).exact.some((other) => other.team !== team)) {
      throw new Objection("Another player has that name. If they are one person, merge them.");
    }
    await sendTeam(league, team, { name: wanted });
    return undoable(line, "Renamed.", () =>
      sendTeam(league, team, { name: old }).then(() => "Undone."),
    );
  }

  async function merge() {
    const { team } = player;
    const into = onlyMatch(await findNames(league, target.input.value.trim()));
    if (!into || into.team === team)
      throw new Objection("Give the whole name of one other player.");
    const ratedGames = async () => (await get(league.path(""))).games;
    const before = await ratedGames();
    await changeAliases(league, into.team, (aliases) => [...aliases, team]);
    target.input.value = "";
    const lost = before - (await ratedGames());
    const loss =
      lost > 0 ? ` The ratings now leave out ${plural(lost, "game")} that both played in.` : "";
    return undoable(line, `Merged.${loss}`, () =>
      split(league, into.team, team).then(() => "Undone."),
    );
  }

  async function hide() {
    await sendTeam(league, player.team, { hidden: true });
    location.replace(league.url("manage", { around: player.team }));
  }

  function show(team) {
    if (team.name !== player.name) name.value = team.name;
    if (JSON.stringify(team.aliases) !== JSON.stringify(player.aliases)) {
      const splitOff = (alias) =>
        line.button(["Split off ", h("bdi", alias)], () =>
          split(league, player.team, alias).then(() => "Split off."),
        );
      merged.replaceChildren(...team.aliases.map(splitOff));
    }
    player = team;
  }

  const element = h(
    "details.card",
    h("summary", "Rename, merge or hide"),
    form({ label: "Rename", action: rename, line }, field("Name", name)),
    form(
      { label: "Merge", action: merge, line },
      field("Merge into", target.element),
      h("small", "This player's games then count as the other's."),
      merged,
    ),
    h(
      "div.fields",
      h(
        "small",
        "Hiding takes the name out of every table and game. Opponents keep their ratings.",
      ),
      h("div.toolbar", line.button("Hide", hide)),
    ),
    footer,
  );
  return { element, show };
}

/**
 * Returns `{ element, show(teams, around) }`: the hidden players, and a way to show each again.
 * `around` is one who has just been hidden, and gets the focus.
 */
export function hiddenPlayers(league) {
  const [list, line] = [h("div.toolbar"), outcomeLine()];
  let listed;

  function show(teams, around) {
    if (JSON.stringify(teams) === listed) return;
    listed = JSON.stringify(teams);
    const restore = ({ team, name }) => {
      const action = () =>
        sendTeam(league, team, { hidden: false }).then(() => [h("bdi", name), " is shown again."]);
      return line.button(["Show ", h("bdi", name), " again"], action);
    };
    list.replaceChildren(...(teams.length ? teams.map(restore) : ["Nobody is hidden."]));
    list.children[teams.findIndex(({ team }) => team === around)]?.focus();
  }

  return {
    element: h(
      "div.fields",
      list,
      h("small", "To rename, merge or hide a player, open their page."),
      line.element,
    ),
    show,
  };
}
