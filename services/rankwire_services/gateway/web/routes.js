// The page's addresses. All of a view's state is in its URL, so any view can be shared.

const REPEATED = ["home", "away"];
const isCount = (text) => /^\d{1,15}$/.test(text);
const RULES = {
  offset: isCount,
  version: isCount,
  cursor: isCount,
  season: (text) => /^-?\d{1,9}$/.test(text),
  span: (text) => text === "all" || /^([1-9]\d{0,3}|10000)$/.test(text),
  date: (text) => text < "9999-12-31" && new Date(text).toJSON()?.slice(0, 10) === text,
  bottom: (text) => /^\d\d?$/.test(text),
  round_robin: (text) => /^[12]$/.test(text),
  search: (text) => text.length <= 256,
  neutral: (text) => ["true", "false"].includes(text),
};

/** The address holds a parameter that means nothing, or lacks one. */
export class BadAddress extends Error {
  constructor(name, value) {
    super(value ? `Its ${name} cannot be “${value}”.` : `It gives no ${name}.`);
  }
}

/** A query string, without the parameters that are null, false or "". An array repeats its name. */
export function query(parameters) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value || value === 0);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** A league's path, which is the same in the page's addresses and under the gateway's /v1. */
export const leaguePath = (id, part) =>
  `leagues/${encodeURIComponent(id)}${part ? `/${part}` : ""}`;
export const leagueUrl = (id, view, parameters = {}) =>
  `#/${leaguePath(id, view)}${query(parameters)}`;

/** The address now shown. `leagueId` and `section` are the parts of a league's `path`. */
export function route() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*?)\/?(?:\?(.*))?$/s);
  const [, leagueId, section = ""] = path.match(/^leagues\/([^/]+)(?:\/(.*))?$/) ?? [];
  const given = new URLSearchParams(search);
  const entry = ([name, value]) => [name, REPEATED.includes(name) ? given.getAll(name) : value];
  const parameters = Object.fromEntries([...given].filter(([, value]) => value).map(entry));
  return { path, leagueId, section, parameters };
}

/** Throws BadAddress for the first parameter that breaks its rule. */
export function checkParameters(parameters) {
  for (const [name, isValid] of Object.entries(RULES)) {
    if (name in parameters && !isValid(parameters[name]))
      throw new BadAddress(name, parameters[name]);
  }
}

/** The address now shown, with some parameters changed. */
export function urlWith(changes) {
  const { path, parameters } = route();
  return `#/${path}${query({ ...parameters, ...changes })}`;
}

/** Changes that go back to the first page of a list. */
export const FIRST_PAGE = { offset: null, version: null };

/** Change parameters without a new step in the browser's history. */
export function adjust(changes) {
  location.replace(urlWith(changes));
}
