// What an organiser does: share the league, import a file, start a season, and see who is hidden.

import { h } from "../dom.js";
import { importForm } from "../forms/import-form.js";
import { hiddenPlayers } from "../forms/player-forms.js";
import { seasonForm } from "../forms/season-form.js";
import { shareForm } from "../forms/share-form.js";
import { card } from "../parts/common.js";
import { guarded } from "../parts/guarded.js";
import { rights } from "../session.js";

export function manageView(league) {
  const hidden = hiddenPlayers(league);
  let season;

  function build() {
    season = rights.owner ? seasonForm(league) : null;
    const owners = season && [
      card("Invite members", shareForm(league)),
      card("Import a file", importForm(league)),
      card("Season", season.element),
    ];
    return [...(owners ?? []), card("Hidden players", hidden.element)];
  }

  const gate = guarded(build, "To manage this league, sign in with the gateway's token.");

  async function load({ around }) {
    const { teams } = rights.send_teams ? await league.read("hidden") : { teams: [] };
    return () => {
      gate.show(rights.send_teams);
      season?.show();
      hidden.show(teams, around);
    };
  }

  return { title: "Manage", element: h("div.narrow", gate.element), load };
}
