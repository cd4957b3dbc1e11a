// The events that were rejected, a page at a time, the newest first.

import { get, onStatus } from "../api.js";
import { fill, h } from "../dom.js";
import { signInForm } from "../forms/sign-in.js";
import { urlWith } from "../routes.js";
import { calendar } from "../times.js";
import { card, empty, loading } from "./common.js";

const PAGE = 10;
const SHOWN_CHARACTERS = 400;

/** Returns `{ element, load }`. As a view's does, `load` returns a function that draws. */
export function deadLetters() {
  const list = h("div", loading());
  let drawn = null;

  /** `total` is how many there have ever been: while it stands, there is nothing new to read. */
  async function load(cursor, total, patienceMs) {
    const question = cursor ? `from ${cursor}` : `newest of ${total}`;
    if (question === drawn) return () => {};
    const page = await get("dead-letters", { cursor, limit: PAGE }, { patienceMs }).catch(
      onStatus([401, 403]),
    );
    return () => {
      drawn = question;
      if (page) return fill(list, letterList(page, cursor));
      if (!list.querySelector("form"))
        list.replaceChildren(signInForm("Dead letters are private."));
    };
  }

  return { element: h("div.paged", card("Dead letters", list)), load };
}

function letterList({ dead_letters: letters, next }, cursor) {
  const step = (label, exists, to) =>
    h("a.button", { href: exists && urlWith({ cursor: to }) }, label);
  const hasNewer = cursor != null;
  return [
    letters.length
      ? letters.map(letter)
      : empty(hasNewer ? "None is older" : "No event has been rejected"),
    (hasNewer || next !== null) &&
      h(
        "nav.pager",
        { "aria-label": "Pages", "data-key": "pager" },
        step("Newest", hasNewer, null),
        step("Older", next !== null, next),
      ),
  ];
}

function letter({ id, time, reason, topic, partition, offset, value }) {
  const source = topic ? `${topic}, partition ${partition}, offset ${offset}` : "HTTP";
  const excerpt = value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value;
  return h(
    "article.letter",
    { "data-key": id },
    h("b", reason),
    h("small", `No. ${id} · ${calendar(true).moment(time)} · ${source}`),
    h("pre", excerpt),
  );
}
