// The link, and its QR code, with which members enter results.

import { post } from "../api.js";
import { h } from "../dom.js";
import { calendar } from "../times.js";
import { button, field, form, outcomeLine, select } from "./form.js";

const LIFETIMES = [
  ["1", "A day"],
  ["30", "A month"],
  ["365", "A year"],
];
// A scanner needs this many blank modules around the code.
const QUIET_ZONE = 4;
const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

export function shareForm(league) {
  const days = select(LIFETIMES, "365");

  async function action() {
    const base = new URL(".", location.href).href;
    const { url, token, expires_at, qr } = await post(league.path("link"), {
      base,
      days: days.value,
    });
    const text = h("input", { readonly: true, value: url, onfocus: () => text.select() });
    const copy = button("Copy", () =>
      navigator.clipboard.writeText(url).then(() => (copy.textContent = "Copied")),
    );
    return h(
      "div.stack",
      qrCode(qr),
      field("Link", text),
      // A page that came over plain HTTP has no clipboard.
      navigator.clipboard && h("div.toolbar", copy),
      h(
        "p",
        token
          ? `It works until ${calendar(true).moment(expires_at)}.`
          : "This gateway has no token, so the link needs none.",
      ),
      LOOPBACK.test(location.hostname) &&
        h(
          "p.notice",
          "This address works only on this computer. For phones, start Rankwire with ",
          h("code", "--host 0.0.0.0"),
          ", open this page by the computer's address on the network, and make the link there.",
        ),
    );
  }

  return form(
    { label: "Make a link", action, line: outcomeLine("No link was made.") },
    h(
      "p",
      "Whoever has the link can enter, correct and void this league's games, and change nothing else.",
    ),
    field("It lasts for", days),
  );
}

/** `rows` are strings with a 1 for each dark module. */
function qrCode(rows) {
  const size = rows.length + 2 * QUIET_ZONE;
  const square = (x, y) => `M${x + QUIET_ZONE},${y + QUIET_ZONE}h1v1h-1z`;
  const squares = rows.flatMap((row, y) =>
    [...row].map((module, x) => (module === "1" ? square(x, y) : "")),
  );
  return h(
    "svg.qr",
    { viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "The link as a QR code" },
    h("path", { d: squares.join("") }),
  );
}
