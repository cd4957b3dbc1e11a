// The form that asks for the gateway's token.

import { h } from "../dom.js";
import { currentToken, keepToken } from "../tokens.js";

export function signInForm(reason) {
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    location.reload();
  };
  return h(
    "form.token",
    { onsubmit },
    h("p", currentToken() ? "That token was not accepted." : reason),
    h("label", "Token", input),
    h("button.button.primary", "Unlock"),
  );
}
