// What this browser may do, and the masthead's way to sign in or out.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { query, route } from "./routes.js";
import { currentToken, forgetAllTokens, forgetCurrentToken } from "./tokens.js";

const [signIn, signOut, refusal] = ["sign-in", "sign-out", "refusal"].map((id) =>
  document.getElementById(id),
);

/** As `GET /v1/access` gives them, for the league that is open. */
export let rights = {};
let checkedFor = null;

/** Have the next `checkRights` ask again. */
export function doubtRights() {
  checkedFor = null;
}

/** Bring `rights` up to date. A token that the gateway refuses is dropped, with a message. */
export async function checkRights(leagueId, signal) {
  const token = currentToken();
  const question = JSON.stringify([leagueId, token]);
  signOut.hidden = !token;
  if (question !== checkedFor) {
    try {
      rights = await get("access", { league: leagueId }, { signal });
    } catch (error) {
      if (error.status !== 401 || !token) throw error;
      forgetCurrentToken();
      fill(
        refusal,
        h(
          "p.notice",
          "You are signed out, as your token or link was not accepted. ",
          error.message,
        ),
      );
      return checkRights(leagueId, signal);
    }
    checkedFor = question;
    if (token) fill(refusal);
  }
  signIn.hidden = !rights.secured || Boolean(token) || route().path === "sign-in";
  signIn.href = `#/sign-in${query({ next: location.hash })}`;
}

signOut.addEventListener("click", () => {
  forgetAllTokens();
  location.reload();
});
