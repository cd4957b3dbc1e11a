// Entering a result, and seeing at once what it did.

import { h } from "../dom.js";
import { button, outcomeLine } from "../forms/form.js";
import { edit, undoable, voided } from "../forms/game-edits.js";
import { kindOf, resultForm } from "../forms/result-form.js";
import { playersOf, sidesOf } from "../league/games.js";
import { newGame } from "../league/saving.js";
import { gameCard } from "../parts/game-card.js";
import { guarded } from "../parts/guarded.js";
import { ratingChanges } from "../parts/rating-changes.js";
import { rights } from "../session.js";

const RECENT_GAMES = 40;
const MOST_REGULARS = 12;

export function enterView(league) {
  const [slot, receipt] = [h("section.card"), outcomeLine()];
  const gate = guarded(() => {
    startAfresh();
    return [receipt.element, slot];
  }, "To enter results, open the link from your organiser, or sign in.");
  let recent = null;

  function startAfresh() {
    const draft = newGame(league);
    const form = resultForm(league, {
      game: { event: { neutral: isUsuallyNeutral(league, recent) } },
      kind: kindOf(recent[0]),
      regulars: regularsOf(recent),
      now: () => draft.time,
      label: "Save",
      buttons: button("Clear", startAfresh),
      async save(fields, time) {
        const game = await draft.save(fields, time);
        recent = [game, ...recent];
        startAfresh();
        receipt.run(() => saved(game));
      },
    });
    slot.replaceChildren(form);
  }

  function saved(game) {
    const undo = async () => {
      await edit(league, game.event, voided(game.event), "The game was not taken back.");
      return "Undone: the game is void.";
    };
    const message = undoable(receipt, "Saved.", undo);
    message.append(h("a.button", { href: league.url("game", { id: game.game_id }) }, "Correct"));
    return h("div.stack", message, gameCard(league, game), ratingChanges(league, game));
  }

  async function load() {
    recent ??= (await league.read("games", { status: "final", limit: RECENT_GAMES })).games;
    return () => gate.show(rights.send_games);
  }

  return { title: "Enter a result", element: h("div.narrow", gate.element), load };
}

/** Those who played most lately, by name, so that the buttons keep their places. */
function regularsOf(games) {
  const players = games
    .flatMap(sidesOf)
    .flatMap(playersOf)
    .filter(({ team }) => team !== null);
  const latest = [...new Map(players.map((player) => [player.team, player])).values()];
  return latest.slice(0, MOST_REGULARS).sort((a, b) => a.name.localeCompare(b.name));
}

/** A league's recent games decide. Before any, it is neutral unless home has an advantage. */
function isUsuallyNeutral(league, games) {
  const pairs = games.filter((game) => !game.sides);
  if (pairs.length) return pairs.filter((game) => game.neutral).length > pairs.length / 2;
  return !Object.values(league.settings).some((section) => section?.home_advantage);
}
