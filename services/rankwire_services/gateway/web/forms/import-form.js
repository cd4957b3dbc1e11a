// Bringing in a file of results. Nothing is sent to the league until its preview has been seen.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { filePreview } from "../parts/file-preview.js";
import { Objection, field, outcomeLine, select } from "./form.js";

const MOST_BYTES = 16 << 20;
// The gateway itself waits two minutes for events to be applied.
const PATIENCE_MS = 150_000;
const DATE_ORDERS = [
  ["", "As the file suggests"],
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
  ["ymd", "Year, month, day"],
];
const LACKING = [
  ["", "Ask me, if there are any"],
  ["keep", "Keep them (--add)"],
  ["void", "Void them (--replace)"],
];

export function importForm(league) {
  const chooser = h("input", { type: "file", onchange: () => take(chooser.files[0]) });
  const options = {
    date_order: select(DATE_ORDERS, ""),
    column: h("textarea", { rows: 2, placeholder: "home=Player 1", spellcheck: "false" }),
    sheet: h("input"),
    encoding: h("input", { placeholder: "utf-8" }),
    lacking: select(LACKING, ""),
  };
  const zeros = h("input", { type: "checkbox" });
  const more = h(
    "details",
    { hidden: true, onchange: preview },
    h("summary", "Change how it is read"),
    h(
      "div.fields",
      h("small", "Where a message names an option such as --date-order, it is here."),
      field("Stored games that the file lacks", options.lacking),
      field("Order of dates", options.date_order),
      field("Columns, as ROLE=NAME, one to a line", options.column),
      h("div.pair", field("Sheet", options.sheet), field("Encoding", options.encoding)),
      h("label", zeros, "0–0 means not yet played"),
    ),
  );
  const [shown, line] = [h("div.fields.preview"), outcomeLine("Nothing was imported.")];
  const confirm = line.button("Import", bringIn);
  confirm.classList.add("primary");
  confirm.hidden = true;
  let file = null;
  /** The request whose preview is shown. Import sends the very same. */
  let previewed = null;
  let previews = 0;

  const call = (route, { body, ...parameters }) =>
    post(league.path(route), parameters, {
      type: "application/octet-stream",
      body,
      patienceMs: PATIENCE_MS,
    });

  function take(chosen) {
    file = chosen ?? null;
    preview();
  }

  async function preview() {
    const turn = ++previews;
    [confirm.hidden, more.hidden] = [true, !file];
    line.say();
    fill(shown, file && h("p", "Reading…"));
    if (!file) return;
    try {
      if (file.size > MOST_BYTES)
        throw new Error(`It is over ${MOST_BYTES >> 20} MB. Send it with rankwire feed.`);
      const asked = Object.fromEntries(
        Object.entries(options).map(([name, input]) => [name, input.value.trim()]),
      );
      const request = {
        ...asked,
        column: asked.column.split(/\s*\n\s*/),
        unplayed_zeros: zeros.checked,
        name: file.name,
        body: await file.arrayBuffer(),
      };
      const report = await call("preview", request);
      if (turn !== previews) return;
      previewed = request;
      fill(shown, filePreview(report));
      confirm.hidden = Boolean(report.conflict);
      more.open ||= Boolean(report.conflict);
    } catch (error) {
      if (turn !== previews) return;
      fill(shown, h("p.notice", "This file cannot be read. ", error.message));
      more.open = true;
    }
  }

  async function bringIn() {
    const { changes, rejected } = await call("import", previewed).finally(() => league.reload());
    chooser.value = "";
    [file, confirm.hidden, more.hidden] = [null, true, true];
    fill(shown);
    const { new: added, updated, voided } = changes;
    const done = `Imported: ${plural(added, "new game")}, ${updated} corrected, ${voided} voided. `;
    if (rejected.length)
      throw new Objection(done, "Some were rejected:", h("pre", rejected.join("\n")));
    return [done, h("a", { href: league.url() }, "See the leaderboard")];
  }

  function ondrop(event) {
    event.preventDefault();
    chooser.files = event.dataTransfer.files;
    take(chooser.files[0]);
  }

  return h(
    "div.fields",
    { ondragover: (event) => event.preventDefault(), ondrop },
    h("label.field.drop", h("span", "Drop a file of results here, or choose one"), chooser),
    h("div", { role: "status" }, shown),
    more,
    h("div.toolbar", confirm),
    line.element,
  );
}
