// Changes to a stored game, each of which can be undone.

import { h } from "../dom.js";
import { Conflict, revise } from "../league/saving.js";
import { Objection } from "./form.js";

/** As `revise`, but a Conflict is put to the user, with `advice`. `onConflict` gets the game. */
export async function edit(league, base, fields, advice = "Yours was not saved.", onConflict) {
  try {
    return await revise(league, base, fields);
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    onConflict?.(error.game);
    league.reload();
    throw new Objection(`${error.message} Their edit stands. ${advice}`);
  }
}

/** A void keeps the rest of the game, so that it can be restored. */
export const voided = (event) => ({ ...event, status: "void" });

/** `message`, and a button that runs `undo` on `line`. */
export const undoable = (line, message, undo) =>
  h("div.toolbar", h("b", message), line.button("Undo", undo));
