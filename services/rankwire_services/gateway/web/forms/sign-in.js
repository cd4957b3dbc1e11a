// The form that asks for a token, and tries it before it is kept.

import { get, onStatus } from "../api.js";
import { h } from "../dom.js";
import { keepToken, sendable } from "../tokens.js";
import { Objection, field, form } from "./form.js";

/** On success the page starts afresh, at the address that `next` returns. */
export function signInForm(reason, next = () => location.hash) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });

  async function action() {
    const refuse = ({ message }) =>
      Promise.reject(new Objection("That token was not accepted. ", message));
    await get("access", {}, { token: sendable(input.value) }).catch(onStatus([401], refuse));
    keepToken(input.value);
    history.replaceState(null, "", next());
    location.reload();
  }

  return form(
    { label: "Sign in", action },
    h(
      "p",
      reason,
      " Enter the gateway's ",
      h("code", "RANKWIRE_TOKEN"),
      ", or open the link that you were given.",
    ),
    field("Token", input),
  );
}
