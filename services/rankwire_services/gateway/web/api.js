// Calls to the gateway. The token travels only in a header, and is kept only for this tab.

const TOKEN = "rankwire-token";
const RETRY_MS = 1000;
const SILENCE_MS = 45_000;

/** A failed call. `status` is 0 if the gateway could not be reached. */
export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const useToken = (token) => sessionStorage.setItem(TOKEN, token);
export const leaguePath = (league, route) =>
  `leagues/${encodeURIComponent(league)}${route ? `/${route}` : ""}`;

/** A query string, without the parameters that are empty. An array repeats its name. */
export function query(parameters) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

async function request(path, parameters, options) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  const response = await fetch(`v1/${path}${query(parameters)}`, { headers, ...options });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(response.status, detail ?? `The gateway answered ${response.status}.`);
}

/** Return a route's JSON, or throw a Problem. */
export async function get(path, parameters = {}) {
  try {
    return await (await request(path, parameters, { cache: "no-cache" })).json();
  } catch (error) {
    throw error instanceof Problem ? error : new Problem(0, "The gateway cannot be reached.");
  }
}

/**
 * Call `onChange` whenever the league may have changed, until `signal` aborts. Views then read
 * what they show afresh, and a new connection counts as a change, so no gap can lose anything.
 */
export async function watch(league, { signal, onChange, onConnection }) {
  while (!signal.aborted) {
    const silence = new AbortController();
    let timer;
    try {
      const options = { cache: "no-store", signal: AbortSignal.any([signal, silence.signal]) };
      // A large league's tables trail its games. This asks to hear when both have caught up.
      const response = await request(
        leaguePath(league, "stream"),
        { limit: 1, other: true },
        options,
      );
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      onConnection(true);
      onChange();
      for (let tail = "\n"; ;) {
        timer = setTimeout(() => silence.abort(), SILENCE_MS);
        const { done, value } = await reader.read();
        clearTimeout(timer);
        if (done) break;
        if ((tail + value).includes("\ndata:")) onChange();
        tail = (tail + value).slice(-"data:".length);
      }
    } catch {
      clearTimeout(timer);
    }
    if (signal.aborted) return;
    onConnection(false);
    onChange();
    await new Promise((resume) => setTimeout(resume, RETRY_MS * (1 + Math.random())));
  }
}
