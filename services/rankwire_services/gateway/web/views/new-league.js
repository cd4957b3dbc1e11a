// Creating a league from a preset.

import { get, onStatus } from "../api.js";
import { catalog } from "../catalog.js";
import { fill, h } from "../dom.js";
import { Objection, field, form, outcomeLine } from "../forms/form.js";
import { methodOf } from "../league/methods.js";
import { sendEvent } from "../league/saving.js";
import { guarded } from "../parts/guarded.js";
import { leaguePath, leagueUrl } from "../routes.js";
import { rights } from "../session.js";

const LONGEST_ID = 64;
const NO_PRESET = { name: "", about: "The default settings, for any game between two sides." };

export function newLeagueView() {
  const gate = guarded(
    () => h("section.card", newLeagueForm()),
    "To create a league, sign in with the gateway's token.",
  );

  const load = async () => () => gate.show(rights.owner);
  return { title: "New league", element: h("div.narrow", gate.element), load };
}

/** "Tuesday Squash" becomes "tuesday-squash". */
const idFrom = (name) =>
  name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9._]+/g, "-")
    .replace(/^[._-]+|-+$/g, "")
    .slice(0, LONGEST_ID);

function newLeagueForm() {
  const hint = h("small", { role: "status" });
  const oninput = () =>
    fill(hint, idFrom(name.value) && `It will be called ${idFrom(name.value)}.`);
  const name = h("input", { required: true, autocomplete: "off", oninput });
  const presets = h(
    "fieldset.presets",
    h("legend", "Preset"),
    [NO_PRESET, ...catalog.presets].map(presetOption),
  );

  async function action() {
    const league = idFrom(name.value);
    if (!league) throw new Objection("A league's name needs a letter from a to z, or a digit.");
    // A league event would replace the settings of one that is there.
    if (await get(leaguePath(league)).catch(onStatus([404]))) {
      throw new Objection(
        `There is already a league called ${league}. `,
        h("a", { href: leagueUrl(league) }, "Open it"),
      );
    }
    await sendEvent({
      type: "league",
      league,
      preset: presets.querySelector(":checked").value || undefined,
    });
    location.replace(leagueUrl(league, "manage"));
  }

  const line = outcomeLine("The league was not created.");
  return form({ label: "Create", action, line }, field("Name", name), hint, presets);
}

function presetOption({ name, about, methods }) {
  const titles = methods?.map((method) => methodOf(method).title);
  return h(
    "label",
    h("input", { type: "radio", name: "preset", value: name, checked: !name }),
    h("span", h("b", name || "none"), " ", about, " ", h("small", titles?.join(", "))),
  );
}
