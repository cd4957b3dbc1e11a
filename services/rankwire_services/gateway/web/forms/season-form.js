// Starting a new season: the number that the result form then puts on games.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { send } from "../league/saving.js";
import { Objection, field, form, numberInput, outcomeLine } from "./form.js";
import { presentSeason } from "./game-details.js";
import { undoable } from "./game-edits.js";

/** Returns `{ element, show() }`. */
export function seasonForm(league) {
  const [present, line] = [h("p"), outcomeLine()];
  const running = () => presentSeason(league);
  // Games that came before any season count as one, so the first to be started is the second.
  const first = league.detail.games ? 2 : 1;
  const input = numberInput({
    required: true,
    step: 1,
    inputmode: "numeric",
    value: running() == null ? first : running() + 1,
  });

  /** A league event replaces every setting, so the others are read afresh and sent with it. */
  async function store(entry_season) {
    const { settings } = await get(league.path(""));
    await send(league, { type: "league", settings: { ...settings, entry_season } });
  }

  async function action() {
    const [season, old, played] = [
      input.valueAsNumber,
      league.settings.entry_season,
      league.detail.season,
    ];
    if (played != null && season <= played)
      throw new Objection(`Season ${played} has games. Give a later one.`);
    await store(season);
    return undoable(line, `Season ${season} starts with the next game.`, () =>
      store(old).then(() => "Undone."),
    );
  }

  return {
    element: form({ label: "Start the season", action, line }, present, field("New season", input)),
    show: () =>
      fill(
        present,
        running() == null ? "Games have no season yet." : `New games go into season ${running()}.`,
      ),
  };
}
