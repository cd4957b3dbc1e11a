// Signing in, and going back to where the user was.

import { h } from "../dom.js";
import { signInForm } from "../forms/sign-in.js";
import { route } from "../routes.js";

export function signInView() {
  const next = () => route().parameters.next?.match(/^#\/.*/s)?.[0] ?? "#/";
  const element = h("section.card.narrow", signInForm("Changing a league takes a token.", next));
  return { title: "Sign in", element, load: async () => () => {} };
}
