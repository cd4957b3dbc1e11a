// One game: all its sides, what it did to their ratings, and the way to correct or void it.

import { fill, h } from "../dom.js";
import { button, outcomeLine } from "../forms/form.js";
import { edit, undoable, voided } from "../forms/game-edits.js";
import { resultForm } from "../forms/result-form.js";
import { isOpen } from "../league/games.js";
import { untilAnyChange } from "../league/league.js";
import { LOCKED, areAlike } from "../league/saving.js";
import { loading } from "../parts/common.js";
import { gameCard } from "../parts/game-card.js";
import { guarded } from "../parts/guarded.js";
import { ratingChanges } from "../parts/rating-changes.js";
import { BadAddress } from "../routes.js";
import { rights } from "../session.js";

export function gameView(league) {
  const shown = h("div.stack", loading());
  const [editor, line] = [h("section.card", { hidden: true }), outcomeLine()];
  const correct = button("", openEditor);
  const makeVoid = line.button("Void", () =>
    change("The game is void.", game.event, voided(game.event)),
  );
  const actions = h("div.toolbar", correct, makeVoid);
  const gate = guarded(() => [actions, editor, h("div", line.element)]);
  let game;
  /** The game as this view last saved it. */
  let own = null;

  /** Replace `base`, and offer to put it back. */
  async function change(message, base, fields, ...onConflict) {
    own = null;
    const saved = await edit(league, base, fields, ...onConflict);
    game = own = saved;
    closeEditor();
    return undoable(line, message, () => change("Undone.", saved.event, base));
  }

  function openEditor() {
    let base = game.event;
    const { done } = editOf(game);
    const advice = "It is shown above, and yours is not saved. Save again to replace it.";
    const save = (fields) =>
      change(done, base, fields, advice, ({ event }) => (base = event ?? base));
    const buttons = button("Cancel", () => {
      closeEditor();
      correct.focus();
    });
    editor.replaceChildren(resultForm(league, { game, save, line, buttons, label: "Save" }));
    [editor.hidden, actions.hidden] = [false, true];
    line.say();
    editor.querySelector("input:checked").focus();
  }

  function closeEditor() {
    editor.replaceChildren();
    [editor.hidden, actions.hidden] = [true, false];
  }

  function draw(found) {
    game = found;
    const isLocked = rights.send_games && !game.event;
    fill(
      shown,
      gameCard(league, game, Infinity),
      ratingChanges(league, game),
      h("small", details(league, game), isLocked && ` ${LOCKED}`),
    );
    gate.show(rights.send_games && !isLocked);
    fill(correct, editOf(game).label);
    makeVoid.hidden = game.status === "void";
    if (own && game.event && game.revision >= own.revision && !areAlike(game.event, own.event)) {
      line.say("Somebody else has changed this game since. Their edit stands, and is shown above.");
      own = null;
    }
  }

  async function load({ id }) {
    if (!id) throw new BadAddress("game");
    const found = await league.read("game", { id, event: rights.send_games }, untilAnyChange);
    return () => draw(found);
  }

  return { title: "Game", element: h("div.stack.narrow", shown, gate.element), load };
}

/** What the button that opens the form says, and what is said once that is saved. */
function editOf(game) {
  if (isOpen(game)) return { label: "Enter the result", done: "Saved." };
  if (game.status === "void") return { label: "Restore", done: "Restored." };
  return { label: "Correct", done: "Corrected." };
}

function details(league, { played_at, season, game_weight, game_id, revision }) {
  const facts = [
    played_at && league.calendar.moment(played_at),
    season != null && `season ${season}`,
    game_weight && `weight ${game_weight}`,
    `game ${game_id}`,
    revision !== 0 && `revision ${revision}`,
  ];
  return h("bdi", `${facts.filter(Boolean).join(" · ")}.`);
}
