// Head to head: the forecast for any two teams or line-ups, and their past meetings.

import { onStatus } from "../api.js";
import { outcomes } from "../chances.js";
import { fill, h } from "../dom.js";
import { fixed, plural, signed } from "../format.js";
import { untilAnyChange } from "../league/league.js";
import { methodsOf } from "../league/methods.js";
import { empty, lineup, loading, pager, table } from "../parts/common.js";
import { gameCards, odds } from "../parts/game-card.js";
import { teamPicker } from "../parts/team-picker.js";
import { FIRST_PAGE, adjust } from "../routes.js";

const MEETINGS = 12;
const SIDES = ["home", "away"];
const COLUMNS = [
  ["Method", "name"],
  ["Home rating", "number wide"],
  ["Away rating", "number wide"],
  ...["Home", "Draw", "Away", "Spread"].map((title) => [title, "number"]),
];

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
      refuse(error);
    }
  }

  function swap() {
    [pickers[0].state, pickers[1].state] = [pickers[1].state, pickers[0].state];
    choose();
  }

  /** The pickers stay, so that a wrong team can be put right. */
  function refuse(error) {
    fill(result, empty("No forecast", error.message));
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
    const showAsTyped = () =>
      [home, away].forEach((teams, at) => pickers[at].show(teams, teams.join(" & ")));
    if (!home.length || !away.length)
      return () => (showAsTyped(), fill(result, empty("Choose two teams")));
    const matchup = await league
      .read("forecast", { home, away, neutral })
      .catch(onStatus([400, 404, 422], (error) => ({ error })));
    const arePlain = !matchup.error && matchup.home !== null && matchup.away !== null;
    const asked = { team: [matchup.home, matchup.away], offset, limit: MEETINGS };
    const met = arePlain && (await league.read("games", asked, untilAnyChange));
    return () => {
      neutralBox.checked = neutral === "true";
      if (matchup.error) return (showAsTyped(), refuse(matchup.error));
      pickers[0].show(home, matchup.home_name);
      pickers[1].show(away, matchup.away_name);
      fill(result, verdict(league, matchup));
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

function verdict(league, matchup) {
  const { spread, home_name, away_name } = matchup;
  const [home, away] = SIDES.map((side) =>
    h(
      `div.contender.${side}`,
      lineup(
        league,
        matchup[`${side}_players`] ?? [{ team: matchup[side], name: matchup[`${side}_name`] }],
      ),
      h("b", outcomes(matchup)[side].text),
      h("span", "to win"),
    ),
  );
  // The spread is the margin that a side wins by, whichever way the scores run.
  const favourite = h("bdi", spread > 0 ? home_name : away_name);
  const margin =
    Math.abs(spread) < 0.05 ? "Level" : [favourite, ` by ${fixed(Math.abs(spread), 1)}`];
  const row = ({ title, format = () => "" }, own) => {
    const chances = outcomes(own);
    const shares = ["home", "draw", "away"].map((name) => chances[name]?.text ?? "–");
    return {
      cells: [
        h("b", title),
        format(own.home_rating),
        format(own.away_rating),
        ...shares,
        signed(own.spread),
      ],
    };
  };
  const methods = methodsOf(league);
  const silent = methods.filter(({ name }) => !matchup[name]);
  return [
    h(
      "div.matchup",
      home,
      h("div.spread", h("span", "Expected margin"), h("b", margin)),
      away,
      odds(matchup),
    ),
    table("Each method's forecast", COLUMNS, [
      ...methods
        .filter(({ name }) => matchup[name])
        .map((method) => row(method, matchup[method.name])),
      row({ title: "Blend" }, matchup),
    ]),
    h(
      "p.footnote",
      `Calibrated on ${plural(matchup.calibrated_on, "game")} of this league.`,
      silent.map(({ title }) => ` ${title} gives no forecast for these two.`),
    ),
  ];
}
