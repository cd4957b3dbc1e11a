// The page's addresses. All of a view's state is in its URL, so any view can be shared.

import { leaguePath, query } from "./api.js";

export const leagueUrl = (league, view, parameters = {}) =>
  `#/${leaguePath(league, view)}${query(parameters)}`;
export const teamUrl = (league, id) => leagueUrl(league, "team", { id });

/** The address now shown, as `{ path, parameters }`. */
export function route() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*?)\/?(?:\?(.*))?$/s);
  return { path, parameters: Object.fromEntries(new URLSearchParams(search)) };
}

/** The address now shown, with some parameters changed. */
export function urlWith(changes) {
  const { path, parameters } = route();
  return `#/${path}${query({ ...parameters, ...changes })}`;
}

/** Change parameters without a new step in the browser's history. */
export function adjust(changes) {
  location.replace(urlWith(changes));
}
