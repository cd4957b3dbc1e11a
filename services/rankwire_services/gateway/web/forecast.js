// Head to head: the forecast for any two teams.

import { get, leaguePath } from "./api.js";
import { fill, h } from "./dom.js";
import { METHODS, fixed, percent, plural, signed } from "./format.js";
import { odds } from "./games.js";
import { empty, loading, showValue, table, teamLink } from "./parts.js";
import { adjust } from "./routes.js";

const findTeams = async (league, search, limit) =>
  (await get(leaguePath(league, "rankings"), { search, limit, movement: "false" })).rankings;

export function forecastView(league) {
  const pickers = {
    home: teamPicker(league, "home", "Home"),
    away: teamPicker(league, "away", "Away"),
  };
  const neutralBox = h("input", {
    type: "checkbox",
    onchange: () => adjust({ neutral: neutralBox.checked }),
  });
  let pair = {};
  const swap = () => adjust({ home: pair.away, away: pair.home });
  const result = h("div", loading());
  const toolbar = h(
    "header.toolbar",
    pickers.home.element,
    pickers.away.element,
    h("label", neutralBox, "Neutral site"),
    h("button.button", { onclick: swap }, "Swap"),
  );

  async function refresh({ home, away, neutral }) {
    neutralBox.checked = neutral === "true";
    if (!home || !away) {
      const best = (await findTeams(league, null, 2)).map((entry) => entry.team);
      const [first, second] = best.filter((team) => team !== home && team !== away);
      const chosen = { home: home || first, away: away || (home ? first : second) };
      if (!chosen.home || !chosen.away) return fill(result, empty("No final games yet"));
      return result.isConnected && adjust(chosen);
    }
    pair = { home, away };
    try {
      const matchup = await get(leaguePath(league, "forecast"), { home, away, neutral });
      pickers.home.show(matchup.home_name);
      pickers.away.show(matchup.away_name);
      fill(result, verdict(matchup));
    } catch (error) {
      // The pickers must stay, so that a wrong team can be put right.
      if (![400, 404, 422].includes(error.status)) throw error;
      fill(result, empty("No forecast", error.message));
    }
  }

  return { title: "Head to head", element: h("section.card", toolbar, result), refresh };
}

/** An input that suggests teams, and takes a name or an id. */
function teamPicker(league, side, label) {
  const options = h("datalist", { id: `${side}-teams` });
  const input = h("input", {
    list: options.id,
    autocomplete: "off",
    oninput: suggest,
    onchange: choose,
  });
  const search = (text) => findTeams(league, text, 20).catch(() => []);
  input.addEventListener("focus", () => input.select());

  async function suggest() {
    const text = input.value;
    const teams = await search(text.trim());
    if (text !== input.value) return;
    const isShared = (name) => teams.filter((other) => other.name === name).length > 1;
    fill(
      options,
      teams.map(({ team, name }) => h("option", { value: isShared(name) ? team : name }, name)),
    );
  }

  async function choose() {
    const text = input.value.trim();
    if (!text) return;
    const teams = await search(text);
    const match =
      teams.find(({ team }) => team === text) ??
      teams.find(({ name }) => name.toLowerCase() === text.toLowerCase()) ??
      (teams.length === 1 ? teams[0] : { team: text });
    if (input.isConnected) adjust({ [side]: match.team });
  }

  return {
    element: h("label.picker", label, input, options),
    show: (name) => showValue(input, name),
  };
}

function verdict(matchup) {
  const { league, spread, home_name, away_name } = matchup;
  const side = (name) =>
    h(
      `div.contender.${name}`,
      teamLink(league, { team: matchup[name], name: matchup[`${name}_name`] }),
      h("b", percent(matchup[`${name}_win`])),
      h("span", "to win"),
    );
  const favourite = h("bdi", spread > 0 ? home_name : away_name);
  const margin =
    Math.abs(spread) < 0.05 ? "Level" : [favourite, ` by ${fixed(Math.abs(spread), 1)}`];
  const columns = {
    Method: "name",
    "Home rating": "number wide",
    "Away rating": "number wide",
    Home: "number",
    Draw: "number",
    Away: "number",
    Spread: "number",
  };
  const row = (name, own, rating = () => "") => ({
    cells: [
      h("b", name),
      rating(own.home_rating),
      rating(own.away_rating),
      ...[own.home_win, own.draw, own.away_win].map((share) => percent(share)),
      signed(own.spread),
    ],
  });
  const methods = Object.entries(METHODS).filter(([method]) => matchup[method]);
  return [
    h(
      "div.matchup",
      side("home"),
      h("div.spread", h("span", "Expected margin"), h("b", margin)),
      side("away"),
      odds(matchup),
    ),
    table("Each method's forecast", columns, [
      ...methods.map(([method, { name, rating }]) => row(name, matchup[method], rating)),
      row("Blend", matchup),
    ]),
    h(
      "p.footnote",
      `Calibrated on ${plural(matchup.calibrated_on, "game")} of this league.`,
      !matchup.massey && " Massey cannot compare these two teams.",
    ),
  ];
}
