// Where tokens are kept.
//
// The token in a league's link stays on the device, so that members need the link only once.
// Any other may be the gateway's own, and lasts only as long as the tab.

import { route, urlWith } from "./routes.js";

const KEY = "rankwire-token";

const leagueKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(`${KEY}:`));

/** The storage and the key of the token that goes with the address now shown. */
function currentPlace() {
  if (sessionStorage.getItem(KEY)) return [sessionStorage, KEY];
  const { leagueId } = route();
  return [localStorage, leagueId ? `${KEY}:${leagueId}` : (leagueKeys()[0] ?? KEY)];
}

export function currentToken() {
  const [storage, key] = currentPlace();
  return storage.getItem(key);
}

/** A header cannot hold every character. A token with such a one is wrong in any case. */
export const sendable = (token) => token.trim().replace(/[^ -~]/g, "?");

export const keepToken = (token) => sessionStorage.setItem(KEY, sendable(token));

/** Keep the token that the address brings, and take it out of the address. Say if there was one. */
export function takeLinkToken() {
  const { leagueId, parameters } = route();
  if (!parameters.token) return false;
  history.replaceState(null, "", urlWith({ token: null }));
  if (leagueId) localStorage.setItem(`${KEY}:${leagueId}`, sendable(parameters.token));
  else keepToken(parameters.token);
  return true;
}

export function forgetCurrentToken() {
  const [storage, key] = currentPlace();
  storage.removeItem(key);
}

export function forgetAllTokens() {
  sessionStorage.removeItem(KEY);
  for (const key of leagueKeys()) localStorage.removeItem(key);
}
