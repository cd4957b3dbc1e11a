// Starting a new season: the number that the result form then puts on games.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { readGame, send } from "../league/saving.js";
import { Objection, field, form, numberInput, outcomeLine } from "./form.js";
import { presentSeason } from "./game-details.js";
import { edit, undoable } from "./game-edits.js";

/** Returns `{ element, show() }`. */
export function seasonForm(league) {
  const [present, line] = [h("p"), outcomeLine()];
  const running = () => presentSeason(league);
  const hasUnnamedSeason = () => league.detail.games > 0 && league.detail.season === null;
  const first = hasUnnamedSeason() ? 2 : 1;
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
    if (hasUnnamedSeason()) await nameSeason(league, season - 1);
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
        hasUnnamedSeason() && " Those played so far will become the season before the new one.",
      ),
  };
}

/**
 * Games before a league's first named season count in that one, so without this the new season
 * would start with all their points. One game is enough to name theirs. Both the first and the last
 * do, in case one is voided or imported again.
 */
async function nameSeason(league, season) {
  const finalAt = (offset) => get(league.path("games"), { status: "final", offset, limit: 1 });
  const last = await finalAt(0);
  const first = await finalAt(last.total - 1);
  for (const id of new Set([last, first].map(({ games }) => games[0].game_id))) {
    const { event } = await readGame(league, id);
    await edit(league, event, { ...event, season }, "The season was not started.");
  }
}
