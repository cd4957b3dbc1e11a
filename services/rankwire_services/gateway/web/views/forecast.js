// Head to head: the forecast for any two teams or line-ups, and their past meetings.

import { onStatus } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { untilAnyChange } from "../league/league.js";
import { empty, loading, pager } from "../parts/common.js";
import { gameCards } from "../parts/game-card.js";
import { matchupFigures } from "../parts/matchup.js";
import { teamPicker } from "../parts/team-picker.js";
import { FIRST_PAGE, adjust } from "../routes.js";

const MEETINGS = 12;

export function forecastView(league) {
  const pickers = ["Home", "Away"].map((label) => teamPicker(league, label, choose));
  const neutralBox = h("input", {
    type: "checkbox",
    onchange: () => adjust({ neutral: neutralBox.checked }),
  });
  const [result, meetings] = [h("div", loading()), h("section.paged")];
  const toolbar = h(
    "header.toolbar",
    pickers.map((picker) => picker.element),
    h("label", neutralBox, "Neutral site"),
    h("button.button", { onclick: swap }, "Swap"),
  );
  let choices = 0;

  async function choose() {
    const choice = ++choices;
    try {
      const [home, away] = await Promise.all(pickers.map((picker) => picker.teams()));
      if (choice === choices && result.isConnected) adjust({ home, away, ...FIRST_PAGE });
    } catch (error) {
      refuse(error.message);
    }
  }

  function swap() {
    [pickers[0].state, pickers[1].state] = [pickers[1].state, pickers[0].state];
    choose();
  }

  /** The pickers stay, so that a wrong team can be put right. */
  function refuse(reason) {
    fill(result, empty("No forecast", reason));
    fill(meetings);
  }

  /** Fill the sides that the address leaves out with the best of the other teams. */
  async function complete(home = [], away = []) {
    const asked = { limit: home.length + away.length + 2, movement: "false" };
    const { rankings = [] } = await league
      .read("rankings", asked)
      .catch(onStatus([400], () => ({})));
    const best = rankings
      .map(({ team }) => team)
      .filter((team) => ![...home, ...away].includes(team));
    return [home, away].map((side) => (side.length ? side : best.splice(0, 1)));
  }

  async function load({ home, away, neutral, offset }) {
    if (!home || !away) [home, away] = await complete(home, away);
    const without = (reason) => () => {
      [home, away].forEach((teams, at) => pickers[at].show(teams, teams.join(" & ")));
      refuse(reason);
    };
    if (!home.length || !away.length) return without("Choose two teams.");
    const matchup = await league
      .read("forecast", { home, away, neutral })
      .catch(onStatus([400, 404, 422], (error) => ({ error })));
    if (matchup.error) return without(matchup.error.message);
    const arePlain = matchup.home !== null && matchup.away !== null;
    const asked = { team: [matchup.home, matchup.away], offset, limit: MEETINGS };
    const met = arePlain && (await league.read("games", asked, untilAnyChange));
    return () => {
      neutralBox.checked = neutral === "true";
      pickers[0].show(home, matchup.home_name);
      pickers[1].show(away, matchup.away_name);
      fill(result, matchupFigures(league, matchup));
      fill(meetings, met && meetingList(league, met, offset));
    };
  }

  return {
    title: "Head to head",
    element: h("div.stack", h("section.card", toolbar, result), meetings),
    load,
  };
}

const meetingList = (league, { games, total }, offset) => [
  h(
    "div.heading",
    h("h2", "Meetings"),
    h("small", total ? plural(total, "game") : "They have not met"),
  ),
  h("div.games", gameCards(league, games)),
  pager(offset, MEETINGS, total),
];
